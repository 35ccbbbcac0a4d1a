package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.browsed;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.text;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QuotaTest extends FaultCase {
  private static final String BODY = "x".repeat(8 << 10);
  private static final String[] TEXTS =
      Stream.of(numbered(200)).map(number -> number + BODY).toArray(String[]::new);

  @EachFault
  void aSenderWaitsThroughAFaultAndResumesWhenItsOwnConnectionDrainsTheQueue(Fault fault)
      throws Exception {
    broker.configureSpace("<queue name='orders' max-size='64KiB'/>");
    Connection connection = proxied();
    Background<Void> sending =
        Background.run(() -> produce(connection.createSession(), QUEUE, TEXTS)).blocked();
    fault.strike(this);
    sending.blocked();
    assertDelivers(connection.createSession().createConsumer(QUEUE), TEXTS);
    sending.result();
  }

  @Test
  void aFullQueueCanBeDrainedByTransactionsThatSendElsewhere() throws Exception {
    broker.configureSpace("<queue name='orders' max-size='64KiB'/>");
    Connection connection = connect();
    Background<Void> sending =
        Background.run(() -> produce(connection.createSession(), QUEUE, TEXTS)).blocked();
    Session session = connection.createSession(SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(QUEUE);
    for (int i = 0; i < TEXTS.length; i++) {
      produce(session, OTHER_QUEUE, text(next(consumer)));
      session.commit();
    }
    sending.result();
    assertDelivers(consumer(OTHER_QUEUE), TEXTS);
  }

  @Test
  void aFullDurableSubscriptionRefusesPublishersByNameUntilItIsDrained() throws Exception {
    broker.configureSpace("<queue match='prices' max-size='64KiB'/>");
    Session session = session("callTimeout=4000");
    session.createSharedDurableConsumer(TOPIC, "ledger").close();
    List<String> accepted = new ArrayList<>();
    assertThatThrownBy(
            () -> {
              for (String text : TEXTS) {
                produce(session, TOPIC, text);
                accepted.add(text);
              }
            })
        .isInstanceOf(ResourceAllocationException.class)
        .hasMessageContainingAll("ledger", "max-size");
    MessageConsumer consumer = session.createSharedDurableConsumer(TOPIC, "ledger");
    assertDelivers(consumer, accepted.toArray(String[]::new));
    produce(session, TOPIC, "again");
    assertDelivers(consumer, "again");
  }

  @Test
  void dropOldestKeepsTheNewestInOrderAlsoThroughAKill() throws Exception {
    broker.configureSpace("<queue name='orders' max-size='64KiB' when-full='drop-oldest'/>");
    Session session = proxied().createSession();
    produce(session, QUEUE, TEXTS);
    assertNewest(browsed(session.createBrowser(QUEUE)));
    killAndRestart();
    assertNewest(browsed(session.createBrowser(QUEUE)));
  }

  @Test
  void aSubscriberThatDoesNotReadLosesItsOldestAtItsQuota() throws Exception {
    broker.configureSpace("<queue match='prices' max-size='64KiB'/>");
    Connection idle = unstarted();
    MessageConsumer consumer = idle.createSession().createConsumer(TOPIC);
    send(TOPIC, TEXTS);
    idle.start();
    List<String> kept = new ArrayList<>();
    for (Message message; (message = consumer.receiveNoWait()) != null; ) {
      kept.add(text(message));
    }
    assertNewest(kept);
  }

  @Test
  void subscribersThatAreStalledOrOfflineSpillToDiskAndHoldUpNobody() throws Exception {
    broker.configure("<space cache-size='128KiB'/>");
    MessageConsumer stalled = proxied().createSession().createConsumer(TOPIC);
    sender().createSharedDurableConsumer(TOPIC, "offline").close();
    MessageConsumer healthy = consumer(TOPIC);
    proxy().refuse();
    proxy().stall();
    send(TOPIC, TEXTS);
    assertDelivers(healthy, TEXTS);
    endOutage();
    proxy().cut();
    assertDelivers(stalled, TEXTS);
    assertDelivers(sender().createSharedDurableConsumer(TOPIC, "offline"), TEXTS);
  }

  private static void assertNewest(List<String> kept) {
    assertThat(kept.size()).isBetween(6, 9);
    assertThat(kept).isEqualTo(List.of(TEXTS).subList(TEXTS.length - kept.size(), TEXTS.length));
  }
}
