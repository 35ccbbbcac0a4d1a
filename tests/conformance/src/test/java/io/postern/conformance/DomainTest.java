package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.IllegalStateException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueReceiver;
import jakarta.jms.QueueSender;
import jakarta.jms.QueueSession;
import jakarta.jms.Topic;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicPublisher;
import jakarta.jms.TopicSession;
import jakarta.jms.TopicSubscriber;
import java.util.List;

class DomainTest extends JmsCase {
  @JmsTest
  void theQueueApiSendsAndReceives() throws Exception {
    QueueSession session = queueSession();
    QueueSender sender = session.createSender(QUEUE);
    sender.send(session.createTextMessage("a"));
    QueueReceiver receiver = session.createReceiver(QUEUE);
    assertThat(List.of(sender.getQueue(), receiver.getQueue())).containsOnly(QUEUE);
    assertDelivers(receiver, "a");
  }

  @JmsTest
  void theTopicApiPublishesAndSubscribes() throws Exception {
    TopicSession session = topicSession();
    TopicSubscriber subscriber = session.createSubscriber(TOPIC);
    TopicPublisher publisher = session.createPublisher(TOPIC);
    publisher.publish(session.createTextMessage("a"));
    assertThat(List.of(publisher.getTopic(), subscriber.getTopic())).containsOnly(TOPIC);
    assertDelivers(subscriber, "a");
  }

  @JmsTest
  void aQueueSessionRefusesTheMethodsOfTopics() throws Exception {
    QueueSession session = queueSession();
    assertAllThrow(
        IllegalStateException.class,
        session::createTemporaryTopic,
        () -> session.createTopic("t"),
        () -> session.unsubscribe("s"),
        () -> session.createDurableSubscriber(TOPIC, "s"),
        () -> session.createDurableConsumer(TOPIC, "s"),
        () -> session.createSharedConsumer(TOPIC, "s"),
        () -> session.createSharedDurableConsumer(TOPIC, "s"));
  }

  @JmsTest
  void aTopicSessionRefusesTheMethodsOfQueues() throws Exception {
    TopicSession session = topicSession();
    assertAllThrow(
        IllegalStateException.class,
        session::createTemporaryQueue,
        () -> session.createQueue("q"),
        () -> session.createBrowser(QUEUE));
  }

  @JmsTest
  void aQueueConnectionRefusesADurableConnectionConsumer() throws Exception {
    QueueConnection connection = closedAfterwards(factory("clientID=c").createQueueConnection());
    assertThrows(
        IllegalStateException.class,
        () -> connection.createDurableConnectionConsumer(TOPIC, "s", null, () -> null, 1));
  }

  @JmsTest
  void aQueueAndATopicOfOneNameAreDifferentDestinations() throws Exception {
    Topic namesake = sender().createTopic(QUEUE.getQueueName());
    MessageConsumer subscriber = consumer(namesake);
    send(QUEUE, "queued");
    send(namesake, "published");
    assertThat(namesake).isNotEqualTo(QUEUE);
    assertDelivers(subscriber, "published");
    assertDelivers(consumer(QUEUE), "queued");
  }

  private QueueSession queueSession() throws Exception {
    QueueConnection connection = closedAfterwards(factory("clientID=c").createQueueConnection());
    connection.start();
    return connection.createQueueSession(false, AUTO_ACKNOWLEDGE);
  }

  private TopicSession topicSession() throws Exception {
    TopicConnection connection = closedAfterwards(factory().createTopicConnection());
    connection.start();
    return connection.createTopicSession(false, AUTO_ACKNOWLEDGE);
  }
}
