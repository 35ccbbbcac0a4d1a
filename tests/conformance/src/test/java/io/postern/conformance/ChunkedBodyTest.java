package io.postern.conformance;

import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.take;
import static io.postern.conformance.Proxy.Direction.TO_BROKER;
import static io.postern.conformance.Proxy.Direction.TO_CLIENT;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.util.Enumeration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChunkedBodyTest extends FaultCase {
  private static final int MIB = 1 << 20;
  private static final Payload LARGE = new Payload(1, 9 * MIB + 1);
  private static final Payload OTHER = new Payload(2, 5 * MIB);

  /** Far more than the buffers between client and broker hold. */
  private static final Payload HUGE = new Payload(3, 64 * MIB);

  @ParameterizedTest
  @CsvSource({"1, false", "2, false", "1, true", "2, true"})
  void bodiesAroundEachBoundaryArriveIntactAndInOrder(int deliveryMode, boolean compress)
      throws Exception {
    broker.configure("<space cache-size='1MiB'/>");
    Session session = session("compress=" + compress);
    List<Payload> payloads =
        IntStream.of(2 * MIB, 2 * MIB + 1, 10, 3 * MIB - 1, 3 * MIB, 9 * MIB, 10)
            .mapToObj(bytes -> new Payload(bytes, bytes))
            .toList();
    for (Payload payload : payloads) {
      payload.send(session, QUEUE, deliveryMode);
    }
    assertBodies(consumer(QUEUE), payloads.toArray(Payload[]::new));
  }

  @Test
  void aTransactionCommitsOrRollsBackThemWhole() throws Exception {
    Session session = session(SESSION_TRANSACTED);
    OTHER.send(session, QUEUE, PERSISTENT);
    session.rollback();
    LARGE.send(session, QUEUE, PERSISTENT);
    OTHER.send(session, QUEUE, NON_PERSISTENT);
    awaitDepth(QUEUE, 0);
    session.commit();
    MessageConsumer consumer = session.createConsumer(QUEUE);
    LARGE.assertIsBodyOf(next(consumer));
    session.rollback();
    assertBodies(consumer, LARGE, OTHER);
  }

  @Test
  void aBrowserSeesThemAndLeavesThem() throws Exception {
    LARGE.send(sender(), QUEUE, PERSISTENT);
    OTHER.send(sender(), QUEUE, NON_PERSISTENT);
    Enumeration<?> browsed = sender().createBrowser(QUEUE).getEnumeration();
    LARGE.assertIsBodyOf((Message) browsed.nextElement());
    OTHER.assertIsBodyOf((Message) browsed.nextElement());
    assertThat(browsed.hasMoreElements()).isFalse();
    assertBodies(consumer(QUEUE), LARGE, OTHER);
  }

  @Test
  void eachSubscriberGetsOneAndADurableCopyOutlivesTheOthersAndAKill() throws Exception {
    Session session = proxied().createSession();
    session.createSharedDurableConsumer(TOPIC, "offline").close();
    List<MessageConsumer> subscribers =
        List.of(
            session.createConsumer(TOPIC), session.createSharedDurableConsumer(TOPIC, "online"));
    LARGE.send(session, TOPIC, PERSISTENT);
    for (MessageConsumer subscriber : subscribers) {
      assertBodies(subscriber, LARGE);
    }
    killAndRestart();
    assertBodies(session.createSharedDurableConsumer(TOPIC, "offline"), LARGE);
  }

  @Test
  void aDeadLetterKeepsItsBodyThroughAKill() throws Exception {
    broker.configureSpace("<queue name='orders' max-deliveries='1'/>");
    Session session = proxied().createSession(CLIENT_ACKNOWLEDGE);
    LARGE.send(session, QUEUE, PERSISTENT);
    next(session.createConsumer(QUEUE));
    session.recover();
    awaitDepth(DLQ, 1);
    killAndRestart();
    assertBodies(consumer(DLQ), LARGE);
  }

  @EachFault
  void aSendThatIsCutMidwayIsStoredOnceAndWhole(Fault fault) throws Exception {
    Background<Void> sending = sendPartly(proxied().createSession(), LARGE);
    awaitDepth(QUEUE, 0);
    fault.strike(this);
    sending.result();
    assertBodies(consumer(QUEUE), LARGE);
  }

  @EachFault
  void aTransactionThatIsCutMidwayLeavesNothing(Fault fault) throws Exception {
    Session session = proxied().createSession(SESSION_TRANSACTED);
    produce(session, QUEUE, "small");
    Background<Void> sending = sendPartly(session, LARGE);
    fault.strike(this);
    sending.result();
    assertThrows(TransactionRolledBackException.class, session::commit);
    assertBodies(consumer(QUEUE));
  }

  @EachFault
  void aDeliveryThatIsCutMidwayComesAgainWhole(Fault fault) throws Exception {
    Connection connection = proxied();
    connection.stop();
    Session session = connection.createSession();
    LARGE.send(session, QUEUE, PERSISTENT);
    MessageConsumer consumer = session.createConsumer(QUEUE);
    proxy().allow(TO_CLIENT, 3 * MIB);
    connection.start();
    Background<Void> receiving = Background.run(() -> assertBodies(consumer, LARGE));
    proxy().awaitHolding(TO_CLIENT);
    fault.strike(this);
    receiving.result();
  }

  @Test
  void aSmallSendOvertakesOneOnItsConnection() throws Exception {
    Connection connection = proxied("connectTimeout=60000");
    Session other = connection.createSession();
    Background<Void> huge = sendPartly(connection.createSession(), HUGE);
    Background<Void> small = Background.run(() -> produce(other, QUEUE, "small")).blocked();
    proxy().allow(TO_BROKER, HUGE.bytes() / 2);
    small.result();
    proxy().allow(TO_BROKER, Proxy.UNLIMITED);
    huge.result();
    MessageConsumer consumer = consumer(QUEUE);
    assertThat(take(consumer, 1)).containsExactly("small");
    assertBodies(consumer, HUGE);
  }

  @Test
  void aSmallDeliveryOvertakesOneOnItsConnection() throws Exception {
    Connection connection = proxied("connectTimeout=60000");
    Inbox huge = Inbox.of(connection.createSession().createConsumer(QUEUE));
    Inbox small = Inbox.of(connection.createSession().createConsumer(OTHER_QUEUE));
    proxy().allow(TO_CLIENT, 3 * MIB);
    HUGE.send(sender(), QUEUE, PERSISTENT);
    proxy().awaitHolding(TO_CLIENT);
    send(OTHER_QUEUE, "small");
    proxy().allow(TO_CLIENT, HUGE.bytes() / 2);
    assertThat(small.take(1)).containsExactly("small");
    proxy().allow(TO_CLIENT, Proxy.UNLIMITED);
    HUGE.assertIsBodyOf(huge.next());
  }

  @Soakable
  void aVeryLargeOneSurvivesAKill() throws Exception {
    Payload payload = new Payload(4, Soak.size("bodyMiB", 32, 1024) * MIB);
    try (Connection connection = connect()) {
      payload.send(connection.createSession(), QUEUE, PERSISTENT);
    }
    broker.kill();
    payload.assertIsBodyOf(consumer(QUEUE).receive());
    Soak.report("a body of %d MiB arrived intact after a kill", payload.bytes() / MIB);
  }

  private Background<Void> sendPartly(Session session, Payload payload) throws Exception {
    proxy().allow(TO_BROKER, 3 * MIB);
    Background<Void> sending = Background.run(() -> payload.send(session, QUEUE, PERSISTENT));
    proxy().awaitHolding(TO_BROKER);
    return sending;
  }

  private static void assertBodies(MessageConsumer consumer, Payload... payloads)
      throws JMSException {
    for (Payload payload : payloads) {
      payload.assertIsBodyOf(next(consumer));
    }
    assertNothingWaits(consumer);
  }
}
