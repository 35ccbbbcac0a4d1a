package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.text;
import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.DUPS_OK_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.concurrent.atomic.AtomicBoolean;

class ListenerTest extends JmsCase {
  @JmsTest
  void aListenerGetsWaitingAndLaterMessagesInOrder() throws Exception {
    send(QUEUE, "waiting");
    Inbox inbox = Inbox.of(consumer(QUEUE));
    send(QUEUE, numbered(100));
    assertFirstDelivery(inbox.next(), "waiting");
    assertThat(inbox.take(100)).containsExactly(numbered(100));
  }

  @JmsTest
  void aSessionRunsOneListenerAtATime() throws Exception {
    Connection connection = unstarted();
    Session session = connection.createSession();
    Gate gate = new Gate();
    Inbox first = Inbox.of(session.createConsumer(QUEUE), message -> gate.pass());
    Inbox second = Inbox.of(session.createConsumer(TOPIC));
    Inbox elsewhere = Inbox.of(connection.createSession().createConsumer(TOPIC));
    connection.start();
    send(QUEUE, "a");
    gate.awaitReached();
    send(TOPIC, "b");
    assertThat(elsewhere.take(1)).containsExactly("b");
    second.assertStaysEmpty();
    gate.open();
    assertThat(first.take(1)).containsExactly("a");
    assertThat(second.take(1)).containsExactly("b");
  }

  @JmsTest
  void aListenerCannotStopOrCloseWhatItRunsOn() throws Exception {
    Connection connection = connect();
    Session session = connection.createSession();
    Inbox inbox =
        Inbox.of(
            session.createConsumer(QUEUE),
            message ->
                assertAllThrow(
                    IllegalStateException.class,
                    connection::stop,
                    connection::close,
                    session::close));
    send(QUEUE, "a", "b");
    assertThat(inbox.take(2)).containsExactly("a", "b");
  }

  @JmsTest
  void aListenerMayCloseItsOwnConsumerAndItsMessageIsAcknowledged() throws Exception {
    send(QUEUE, "a", "b");
    Session session = session();
    MessageConsumer consumer = session.createConsumer(QUEUE);
    Inbox inbox = Inbox.of(consumer, message -> consumer.close());
    assertThat(inbox.take(1)).containsExactly("a");
    session.close();
    assertDelivers(consumer(QUEUE), "b");
  }

  @JmsTest
  void removingTheListenerLeavesTheRestForReceive() throws Exception {
    send(QUEUE, "a", "b");
    MessageConsumer consumer = consumer(QUEUE);
    Inbox inbox = Inbox.of(consumer, message -> consumer.setMessageListener(null));
    assertThat(inbox.take(1)).containsExactly("a");
    inbox.assertStaysEmpty();
    assertDelivers(consumer, "b");
  }

  @JmsTest
  void inAutomaticModesAListenerThatThrowsGetsTheMessageAgain() throws Exception {
    for (int mode : new int[] {AUTO_ACKNOWLEDGE, DUPS_OK_ACKNOWLEDGE}) {
      send(QUEUE, "a", "b", "c");
      Session session = session(mode);
      Inbox inbox = throwingOnce(session, "b");
      assertFirstDelivery(inbox.next(), "a");
      assertFirstDelivery(inbox.next(), "b");
      assertRedelivery(inbox.next(), "b", 2);
      assertFirstDelivery(inbox.next(), "c");
      session.close();
    }
  }

  @JmsTest
  void inTheOtherModesDeliveryMovesOnAndNothingIsAcknowledged() throws Exception {
    for (int mode : new int[] {CLIENT_ACKNOWLEDGE, SESSION_TRANSACTED}) {
      send(QUEUE, "a", "b");
      Session session = session(mode);
      Inbox inbox = throwingOnce(session, "a");
      assertFirstDelivery(inbox.next(), "a");
      assertFirstDelivery(inbox.next(), "b");
      session.close();
      try (MessageConsumer consumer = consumer(QUEUE)) {
        assertDelivers(consumer, "a", "b");
      }
    }
  }

  @JmsTest
  void recoverInAnAutomaticListenerBringsItsMessageBack() throws Exception {
    send(QUEUE, "a", "b");
    Session session = session();
    Inbox inbox =
        Inbox.of(
            session.createConsumer(QUEUE),
            message -> {
              if (text(message).equals("b") && !message.getJMSRedelivered()) {
                session.recover();
              }
            });
    assertThat(inbox.take(2)).containsExactly("a", "b");
    assertRedelivery(inbox.next(), "b", 2);
  }

  private static Inbox throwingOnce(Session session, String text) throws JMSException {
    Inbox inbox = new Inbox();
    AtomicBoolean thrown = new AtomicBoolean();
    session
        .createConsumer(QUEUE)
        .setMessageListener(
            message -> {
              inbox.onMessage(message);
              if (text(message).equals(text) && !thrown.getAndSet(true)) {
                throw new UnsupportedOperationException("thrown by the test");
              }
            });
    return inbox;
  }
}
