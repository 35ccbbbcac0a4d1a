package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Waiting.awaitUntil;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static jakarta.jms.Session.SESSION_TRANSACTED;

import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated
class DiskUseTest extends FaultCase {
  private static final int BOUND_MIB = 512;
  private static final int PARKED = 8;
  private static final Payload PASSING = new Payload(1, 64 << 10);
  private static final Payload PARKED_LARGE = new Payload(2, 3 << 20);
  private static final int PER_MIB = 16;

  @Soakable
  void parkedMessagesPinNothingAndNoConsumedOneComesBack() throws Exception {
    int passedMiB = Soak.size("passedMiB", 768, 10_240);
    try (Connection connection = connect()) {
      ProcessHandle server = Footprint.onlyBroker();
      Session session = connection.createSession(SESSION_TRANSACTED);
      MessageProducer producer = session.createProducer(QUEUE);
      MessageConsumer consumer = session.createConsumer(QUEUE);
      Message passing = PASSING.in(session);
      PARKED_LARGE.send(session, DLQ, PERSISTENT);
      long mostMiB = 0;
      for (String parked : numbered(PARKED)) {
        produce(session, OTHER_QUEUE, parked);
        for (int mib = 0; mib < passedMiB / PARKED; mib++) {
          for (int i = 0; i < PER_MIB; i++) {
            producer.send(passing);
          }
          session.commit();
          for (int i = 0; i < PER_MIB; i++) {
            next(consumer);
          }
          mostMiB = Math.max(mostMiB, Footprint.dataMiB(server));
        }
      }
      session.commit();
      awaitUntil(
          "the folder is under " + BOUND_MIB + " MiB", () -> Footprint.dataMiB(server) < BOUND_MIB);
      Soak.report(
          "after %d MiB the folder has %d MiB; at most it had %d",
          passedMiB, Footprint.dataMiB(server), mostMiB);
    }
    broker.kill();
    assertNothingWaits(consumer(QUEUE));
    assertDelivers(consumer(OTHER_QUEUE), numbered(PARKED));
    PARKED_LARGE.assertIsBodyOf(next(consumer(DLQ)));
  }
}
