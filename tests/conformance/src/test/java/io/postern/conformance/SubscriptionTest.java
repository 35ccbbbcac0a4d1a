package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.take;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

class SubscriptionTest extends JmsCase {
  @JmsTest
  void eachSubscriberGetsWhatIsPublishedWhileItExists() throws Exception {
    send(TOPIC, "before");
    MessageConsumer first = consumer(TOPIC);
    MessageConsumer second = consumer(TOPIC);
    send(TOPIC, "a", "b");
    assertDelivers(first, "a", "b");
    assertDelivers(second, "a", "b");
  }

  @JmsTest
  void noLocalSkipsWhatAnySessionOfTheConnectionPublishes() throws Exception {
    Connection connection = connect();
    MessageConsumer consumer = connection.createSession().createConsumer(TOPIC, null, true);
    produce(connection.createSession(), TOPIC, "local");
    send(TOPIC, "remote");
    assertDelivers(consumer, "remote");
  }

  @JmsTest
  void noLocalMeansNothingOnAQueue() throws Exception {
    MessageConsumer consumer = sender().createConsumer(QUEUE, null, true);
    send(QUEUE, "a");
    assertDelivers(consumer, "a");
  }

  @JmsTest
  void theConsumersOfASharedSubscriptionGetEachMessageOnce() throws Exception {
    Inbox inbox = new Inbox();
    session().createSharedConsumer(TOPIC, "s").setMessageListener(inbox);
    session().createSharedConsumer(TOPIC, "s").setMessageListener(inbox);
    send(TOPIC, numbered(50));
    assertThat(inbox.take(50)).containsExactlyInAnyOrder(numbered(50));
    inbox.assertStaysEmpty();
  }

  @JmsTest
  void aSharedSubscriptionEndsWithItsLastConsumer() throws Exception {
    MessageConsumer first = session().createSharedConsumer(TOPIC, "s");
    MessageConsumer second = session().createSharedConsumer(TOPIC, "s");
    send(TOPIC, "a", "b", "c");
    first.close();
    assertThat(take(second, 2)).hasSize(2);
    second.close();
    send(TOPIC, "d");
    assertNothingWaits(session().createSharedConsumer(TOPIC, "s"));
  }

  @JmsTest
  void anActiveSharedSubscriptionCannotBeChanged() throws Exception {
    Session session = session();
    MessageConsumer plain = session.createSharedConsumer(TOPIC, "s");
    MessageConsumer durable = session.createSharedDurableConsumer(TOPIC, "d");
    assertAllThrow(
        JMSException.class,
        () -> session.createSharedConsumer(OTHER_TOPIC, "s"),
        () -> session.createSharedConsumer(TOPIC, "s", "p = 1"),
        () -> session.createSharedDurableConsumer(OTHER_TOPIC, "d"),
        () -> session.createSharedDurableConsumer(TOPIC, "d", "p = 1"));
    send(TOPIC, "a");
    assertDelivers(plain, "a");
    assertDelivers(durable, "a");
  }

  @JmsTest
  void oneNameIsADifferentSubscriptionForEachClientIdAndDurability() throws Exception {
    List<MessageConsumer> consumers = new ArrayList<>();
    for (Session session : List.of(session(), session("clientID=a"), session("clientID=b"))) {
      consumers.add(session.createSharedConsumer(TOPIC, "s"));
      consumers.add(session.createSharedDurableConsumer(TOPIC, "s"));
    }
    send(TOPIC, "a");
    for (MessageConsumer consumer : consumers) {
      assertDelivers(consumer, "a");
    }
  }

  @JmsTest
  void aSubscriberThatNeverReadsSlowsNobodyElse() throws Exception {
    broker.configure("<space name='default' cache-size='256KiB'/>");
    MessageConsumer idle = session("prefetchBytes=65536").createConsumer(TOPIC);
    Inbox busy = Inbox.of(consumer(TOPIC));
    String[] texts =
        Arrays.stream(numbered(500)).map(text -> text + " ".repeat(8000)).toArray(String[]::new);
    MessageProducer producer = sender().createProducer(TOPIC);
    for (String text : texts) {
      producer.send(sender().createTextMessage(text), NON_PERSISTENT, 4, 0);
    }
    assertThat(busy.take(500)).containsExactly(texts);
    assertDelivers(idle, texts);
  }
}
