package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.take;
import static io.postern.conformance.Messages.text;
import static io.postern.conformance.Waiting.HOUR_MS;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static io.postern.conformance.Waiting.letPass;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;

/** The first half of each test runs in another JVM, so that an embedded broker really ends. */
class RestartTest extends JmsCase {
  @JmsTest
  void aCleanRestartKeepsPersistentMessagesInOrderAndUnmarked() throws Exception {
    broker.stopAfter(
        factory -> {
          try (Connection connection = started(factory)) {
            Session session = connection.createSession();
            produce(session, QUEUE, "consumed", "a", "b");
            next(session.createConsumer(QUEUE));
          }
        });
    MessageConsumer consumer = consumer(QUEUE);
    assertFirstDelivery(next(consumer), "a");
    assertFirstDelivery(next(consumer), "b");
    assertNothingWaits(consumer);
  }

  @JmsTest
  void aDurableSubscriptionOutlivesARestartWithItsSelectorAndMessages() throws Exception {
    broker.stopAfter(
        factory -> {
          try (JMSContext context = factory.createContext()) {
            context.setClientID("till");
            context.createDurableConsumer(TOPIC, "s", "p = 1", false).close();
            context.createProducer().setProperty("p", 1).send(TOPIC, "before");
          }
        });
    send(TOPIC, message("skipped", "p", 2));
    send(TOPIC, message("after", "p", 1));
    assertDelivers(
        session("clientID=till").createDurableConsumer(TOPIC, "s", "p = 1", false),
        "before",
        "after");
  }

  @JmsTest
  void confirmedSendsSurviveAKill() throws Exception {
    broker.killAfter(factory -> produce(started(factory).createSession(), QUEUE, numbered(200)));
    send(QUEUE, "after");
    MessageConsumer consumer = consumer(QUEUE);
    assertThat(take(consumer, 200)).containsExactly(numbered(200));
    assertDelivers(consumer, "after");
  }

  @JmsTest
  void aBodyOfManyMegabytesSurvivesAKill() throws Exception {
    String body = String.join(" ", numbered(1_000_000));
    broker.killAfter(factory -> produce(started(factory).createSession(), QUEUE, body));
    assertThat(text(next(consumer(QUEUE))).equals(body)).as("the body is intact").isTrue();
  }

  @JmsTest
  void sendsWhoseCallbacksRanSurviveAKill() throws Exception {
    broker.killAfter(
        factory -> {
          Inbox completions = new Inbox();
          JMSProducer producer = factory.createContext().createProducer().setAsync(completions);
          for (String text : numbered(500)) {
            producer.send(QUEUE, text);
          }
          completions.take(500);
        });
    assertDelivers(consumer(QUEUE), numbered(500));
  }

  @JmsTest
  void acknowledgementsSurviveAKillAndWhatWasSeenComesBackFlagged() throws Exception {
    broker.killAfter(
        factory -> {
          Session session = started(factory).createSession(CLIENT_ACKNOWLEDGE);
          produce(session, QUEUE, "acknowledged", "seen", "unseen");
          MessageConsumer consumer = session.createConsumer(QUEUE);
          next(consumer).acknowledge();
          next(consumer);
        });
    MessageConsumer consumer = consumer(QUEUE);
    assertRedelivery(next(consumer), "seen", 2);
    assertDelivers(consumer, "unseen");
  }

  @JmsTest
  void aKillKeepsACommittedTransactionWholeAndUndoesAnOpenOne() throws Exception {
    broker.killAfter(
        factory -> {
          Session session = started(factory).createSession(SESSION_TRANSACTED);
          produce(session, QUEUE, "a", "b");
          session.commit();
          MessageConsumer consumer = session.createConsumer(QUEUE);
          produce(session, OTHER_QUEUE, text(next(consumer)));
          session.commit();
          produce(session, OTHER_QUEUE, text(next(consumer)));
          // Once the broker has answered this, a synced send takes all that it holds to disk.
          // it.
          session.createTemporaryQueue();
          produce(started(factory).createSession(), DLQ, "barrier");
        });
    assertDelivers(consumer(QUEUE), "b");
    assertDelivers(consumer(OTHER_QUEUE), "a");
  }

  @JmsTest
  void eachSubscriptionKeepsItsOwnProgressThroughAKill() throws Exception {
    broker.killAfter(
        factory -> {
          Session session = started(factory).createSession(CLIENT_ACKNOWLEDGE);
          MessageConsumer ahead = session.createSharedDurableConsumer(TOPIC, "ahead");
          session.createSharedDurableConsumer(TOPIC, "behind").close();
          session.createSharedDurableConsumer(TOPIC, "ended").close();
          produce(session, TOPIC, "a", "b");
          next(ahead).acknowledge();
          session.unsubscribe("ended");
        });
    assertDelivers(session().createSharedDurableConsumer(TOPIC, "ahead"), "b");
    assertDelivers(session().createSharedDurableConsumer(TOPIC, "behind"), "a", "b");
    assertThrows(InvalidDestinationException.class, () -> session().unsubscribe("ended"));
  }

  @JmsTest
  void prioritiesDelaysAndExpiriesSurviveAKill() throws Exception {
    broker.killAfter(
        factory -> {
          JMSContext context = factory.createContext();
          context.createProducer().setTimeToLive(HOUR_MS).send(QUEUE, "ordinary");
          context.createProducer().setPriority(9).send(QUEUE, "urgent");
          context.createProducer().setDeliveryDelay(HOUR_MS).send(QUEUE, "delayed");
          context.createProducer().setTimeToLive(100).send(QUEUE, "expired");
        });
    letPass(MOMENT_MS);
    assertDelivers(consumer(QUEUE), "urgent", "ordinary");
  }

  @JmsTest
  void aDeadLetterSurvivesAKillOnlyInItsNewQueue() throws Exception {
    broker.configureSpace("<queue name='orders' max-deliveries='1'/>");
    broker.killAfter(
        factory -> {
          Session session = started(factory).createSession(SESSION_TRANSACTED);
          produce(session, QUEUE, "a");
          session.commit();
          next(session.createConsumer(QUEUE));
          session.rollback();
          produce(session, OTHER_QUEUE, "synced after the move");
          session.commit();
        });
    MessageConsumer dead = consumer(DLQ);
    assertThat(next(dead).getStringProperty("JMS_Postern_OriginalQueue")).isEqualTo("orders");
    assertNothingWaits(dead);
    assertNothingWaits(consumer(QUEUE));
  }

  @JmsTest
  void aReplacedLastValueStaysReplacedAfterAKill() throws Exception {
    broker.configureSpace("<queue name='orders' last-value-key='k'/>");
    broker.killAfter(
        factory ->
            factory
                .createContext()
                .createProducer()
                .setProperty("k", "x")
                .send(QUEUE, "old")
                .send(QUEUE, "new"));
    assertThat(browse(QUEUE)).containsExactly("new");
    send(QUEUE, message("newest", "k", "x"));
    assertDelivers(consumer(QUEUE), "newest");
  }

  private static Connection started(ConnectionFactory factory) throws JMSException {
    Connection connection = factory.createConnection();
    connection.start();
    return connection;
  }
}
