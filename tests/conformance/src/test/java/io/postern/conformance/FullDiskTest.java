package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import jakarta.jms.MessageConsumer;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FullDiskTest extends FaultCase {
  private static final String BODY = "x".repeat(32 << 10);

  @Test
  void aFullDiskRefusesSendersByNameAndLosesNothingAndTakesMoreOnceDrained() throws Exception {
    boolean isMounted = broker.storeOnSmallDisk(48);
    assumeTrue(isMounted || "true".equals(System.getenv("CI")), "no file system can be mounted");
    Session session = session("callTimeout=4000");
    for (int round = 0; round < 2; round++) {
      List<String> accepted = new ArrayList<>();
      assertThatThrownBy(
              () -> {
                for (String number : numbered(2000)) {
                  produce(session, QUEUE, number + BODY);
                  accepted.add(number + BODY);
                }
              })
          .isInstanceOf(ResourceAllocationException.class)
          .hasMessageContainingAll("disk", "is full");
      assertThat(accepted.size()).isGreaterThan(300);
      try (MessageConsumer consumer = session.createConsumer(QUEUE)) {
        assertDelivers(consumer, accepted.toArray(String[]::new));
        assertNothingWaits(consumer);
      }
    }
  }
}
