package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.text;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;

class CloseTest extends JmsCase {
  @JmsTest
  void closingAConsumerSessionOrConnectionWakesAReceiveWithNull() throws Exception {
    for (int closed = 0; closed < 3; closed++) {
      Connection connection = connect();
      Session session = connection.createSession();
      MessageConsumer consumer = session.createConsumer(QUEUE);
      Background<Message> receiving = Background.call(consumer::receive).blocked();
      List.of(consumer, session, connection).get(closed).close();
      assertThat(receiving.result()).isNull();
    }
  }

  @JmsTest
  void closeWaitsForAListenerWhichKeepsTheUseOfItsSession() throws Exception {
    for (int closed = 0; closed < 3; closed++) {
      Connection connection = connect();
      Session session = connection.createSession(SESSION_TRANSACTED);
      MessageConsumer consumer = session.createConsumer(QUEUE);
      Gate gate = new Gate();
      Inbox inbox =
          Inbox.of(
              consumer,
              message -> {
                gate.pass();
                produce(session, OTHER_QUEUE, text(message));
                session.commit();
              });
      send(QUEUE, "" + closed);
      gate.assertHoldsUp(List.of(consumer, session, connection).get(closed)::close);
      inbox.next();
    }
    assertDelivers(consumer(OTHER_QUEUE), "0", "1", "2");
    assertNothingWaits(consumer(QUEUE));
  }

  @JmsTest
  void afterACloseEvenGettersThrowAndAnotherCloseIsSilent() throws Exception {
    Connection connection = connect();
    Session session = connection.createSession();
    MessageProducer producer = session.createProducer(QUEUE);
    MessageConsumer consumer = session.createConsumer(QUEUE);
    QueueBrowser browser = session.createBrowser(QUEUE);
    Message message = session.createMessage();
    connection.close();
    assertAllThrow(
        IllegalStateException.class,
        connection::getClientID,
        connection::getMetaData,
        connection::getExceptionListener,
        connection::start,
        connection::stop,
        connection::createSession,
        session::getTransacted,
        session::getAcknowledgeMode,
        session::createMessage,
        session::recover,
        session::createTemporaryQueue,
        () -> session.createQueue("q"),
        producer::getPriority,
        producer::getDestination,
        () -> producer.send(message),
        consumer::getMessageSelector,
        consumer::getMessageListener,
        consumer::receiveNoWait,
        browser::getQueue,
        browser::getEnumeration);
    for (AutoCloseable again : List.of(browser, consumer, producer, session, connection)) {
      again.close();
    }
  }

  @JmsTest
  void aMessageOutlivesItsSessionButCannotBeAcknowledged() throws Exception {
    send(QUEUE, message("a", "p", 1));
    Session session = session(CLIENT_ACKNOWLEDGE);
    Message received = next(session.createConsumer(QUEUE));
    session.close();
    assertThat(text(received)).isEqualTo("a");
    assertThat(received.getIntProperty("p")).isOne();
    assertThrows(IllegalStateException.class, received::acknowledge);
    assertRedelivery(next(consumer(QUEUE)), "a", 2);
  }

  @JmsTest
  void closingAConnectionRollsBackItsTransaction() throws Exception {
    send(QUEUE, "received");
    Connection connection = connect();
    Session session = connection.createSession(SESSION_TRANSACTED);
    next(session.createConsumer(QUEUE));
    produce(session, OTHER_QUEUE, "sent");
    connection.close();
    assertRedelivery(next(consumer(QUEUE)), "received", 2);
    assertNothingWaits(consumer(OTHER_QUEUE));
  }

  @JmsTest
  void closingAConsumerLeavesItsMessagesToBeAcknowledged() throws Exception {
    send(QUEUE, "a", "b");
    Session session = session(CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(QUEUE);
    Message received = next(consumer);
    consumer.close();
    assertDelivers(consumer(QUEUE), "b");
    received.acknowledge();
    session.close();
    assertNothingWaits(consumer(QUEUE));
  }

  @JmsTest
  void closingAConsumerLeavesItsTransactionOpen() throws Exception {
    send(QUEUE, "a");
    Session session = session(SESSION_TRANSACTED);
    try (MessageConsumer consumer = session.createConsumer(QUEUE)) {
      next(consumer);
    }
    session.rollback();
    try (MessageConsumer consumer = session.createConsumer(QUEUE)) {
      assertRedelivery(next(consumer), "a", 2);
    }
    session.commit();
    session.close();
    assertNothingWaits(consumer(QUEUE));
  }

  @JmsTest
  void closingAConnectionFlushesItsNonPersistentSends() throws Exception {
    Connection connection = connect();
    Session session = connection.createSession();
    MessageProducer producer = session.createProducer(QUEUE);
    for (String text : numbered(500)) {
      producer.send(session.createTextMessage(text), NON_PERSISTENT, 4, 0);
    }
    connection.close();
    assertThat(browse(QUEUE)).containsExactly(numbered(500));
  }

  @JmsTest
  void anInterruptReleasesAReceiveKeepsItsFlagAndLosesNoMessage() throws Exception {
    MessageConsumer consumer = consumer(QUEUE);
    Background<Boolean> receiving =
        Background.call(
                () -> {
                  assertThat(receiveUnlessInterrupted(consumer)).isNull();
                  return Thread.interrupted();
                })
            .blocked();
    receiving.interrupt();
    assertThat(receiving.result()).as("the interrupt flag").isTrue();
    send(QUEUE, "a");
    assertFirstDelivery(next(consumer), "a");
  }

  @JmsTest
  void interruptsThatRaceWithDeliveriesLoseAndRepeatNothing() throws Exception {
    MessageConsumer consumer = consumer(QUEUE);
    List<String> received = new ArrayList<>();
    Background<Void> receiving =
        Background.run(
            () -> {
              while (received.size() < 100) {
                Message message = receiveUnlessInterrupted(consumer);
                Thread.interrupted();
                if (message != null) {
                  received.add(text(message));
                }
              }
            });
    for (String text : numbered(100)) {
      send(QUEUE, text);
      receiving.interrupt();
    }
    receiving.result();
    assertThat(received).containsExactly(numbered(100));
  }

  private static Message receiveUnlessInterrupted(MessageConsumer consumer) throws JMSException {
    try {
      return consumer.receive();
    } catch (JMSException e) {
      if (!Thread.currentThread().isInterrupted()) {
        throw e;
      }
      return null;
    }
  }
}
