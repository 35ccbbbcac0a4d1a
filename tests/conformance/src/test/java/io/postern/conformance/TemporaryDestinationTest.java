package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.text;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueRequestor;
import jakarta.jms.QueueSession;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import java.util.List;

class TemporaryDestinationTest extends JmsCase {
  @JmsTest
  void aRequestorGetsItsReply() throws Exception {
    Session server = session();
    Inbox.of(
        server.createConsumer(QUEUE),
        request -> produce(server, request.getJMSReplyTo(), "re: " + text(request)));
    QueueConnection connection = closedAfterwards(factory().createQueueConnection());
    connection.start();
    QueueSession session = connection.createQueueSession(false, AUTO_ACKNOWLEDGE);
    QueueRequestor requestor = new QueueRequestor(session, QUEUE);
    assertThat(text(requestor.request(session.createTextMessage("hello")))).isEqualTo("re: hello");
    requestor.close();
  }

  @JmsTest
  void itOutlivesItsSessionAndEndsWithItsConnection() throws Exception {
    Connection connection = connect();
    Session creator = connection.createSession();
    List<Destination> temporaries =
        List.of(creator.createTemporaryQueue(), creator.createTemporaryTopic());
    creator.close();
    for (Destination temporary : temporaries) {
      MessageConsumer consumer = connection.createSession().createConsumer(temporary);
      send(temporary, "a");
      assertDelivers(consumer, "a");
    }
    connection.close();
    for (Destination temporary : temporaries) {
      assertThrows(InvalidDestinationException.class, () -> send(temporary, "b"));
    }
  }

  @JmsTest
  void onlyItsOwnConnectionMayConsumeFromIt() throws Exception {
    Session owner = session();
    assertAllThrow(
        JMSException.class,
        () -> consumer(owner.createTemporaryQueue()),
        () -> consumer(owner.createTemporaryTopic()));
  }

  @JmsTest
  void itCanBeDeletedOnlyWithoutConsumers() throws Exception {
    Session session = session();
    TemporaryQueue queue = session.createTemporaryQueue();
    TemporaryTopic topic = session.createTemporaryTopic();
    MessageConsumer receiver = session.createConsumer(queue);
    MessageConsumer subscriber = session.createConsumer(topic);
    assertAllThrow(JMSException.class, queue::delete, topic::delete);
    receiver.close();
    subscriber.close();
    queue.delete();
    topic.delete();
    assertAllThrow(
        InvalidDestinationException.class,
        () -> session.createConsumer(queue),
        () -> session.createConsumer(topic));
  }

  @JmsTest
  void aReplyToAVanishedQueueFailsThatSendAlone() throws Exception {
    TemporaryQueue gone = session().createTemporaryQueue();
    gone.delete();
    Session session = session(SESSION_TRANSACTED);
    MessageProducer producer = session.createProducer(null);
    producer.send(QUEUE, session.createTextMessage("before"));
    assertThrows(
        InvalidDestinationException.class, () -> producer.send(gone, session.createMessage()));
    producer.send(QUEUE, session.createTextMessage("after"));
    session.commit();
    assertDelivers(consumer(QUEUE), "before", "after");
  }

  @JmsTest
  void aQueueThatVanishesBetweenTwoRepliesFailsNoOtherSend() throws Exception {
    TemporaryQueue replies = session().createTemporaryQueue();
    Session session = session();
    MessageProducer producer = session.createProducer(null);
    producer.send(replies, session.createMessage());
    replies.delete();
    // A non-persistent send need not wait for the broker, so it may not learn of the refusal.
    Throwable refusal =
        catchThrowable(() -> producer.send(replies, session.createMessage(), NON_PERSISTENT, 4, 0));
    assertThat(refusal == null || refusal instanceof InvalidDestinationException).isTrue();
    producer.send(QUEUE, session.createTextMessage("a"));
    producer.send(QUEUE, session.createTextMessage("b"));
    session.close();
    assertDelivers(consumer(QUEUE), "a", "b");
  }
}
