package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.take;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.postern.jms.PosternQueue;
import io.postern.jms.PosternTopic;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.function.Executable;

/** What applications written for ActiveMQ or Artemis lean on. */
class IdiomTest extends JmsCase {
  @JmsTest
  void aWildcardSubscriptionGetsEveryTopicThatItCovers() throws Exception {
    MessageConsumer star = consumer(new PosternTopic("prices.*.eur"));
    MessageConsumer hash = consumer(new PosternTopic("prices.#"));
    MessageConsumer arrow =
        session().createSharedDurableConsumer(new PosternTopic("prices.>"), "s");
    for (String name :
        List.of("prices.gold.eur", "prices.gold", "pricesx.gold.eur", "prices.a.b.eur")) {
      send(new PosternTopic(name), name);
    }
    assertThat(next(star).getJMSDestination()).isEqualTo(new PosternTopic("prices.gold.eur"));
    assertNothingWaits(star);
    assertDelivers(hash, "prices.gold.eur", "prices.gold", "prices.a.b.eur");
    assertDelivers(arrow, "prices.gold.eur", "prices.gold", "prices.a.b.eur");
  }

  @JmsTest
  void aWildcardNeverCoversATemporaryTopic() throws Exception {
    MessageConsumer everything = consumer(new PosternTopic("#"));
    send(session().createTemporaryTopic(), "private");
    assertNothingWaits(everything);
  }

  @JmsTest
  void eachConsumerQueueOfAVirtualTopicIsFedFromItsFirstUse() throws Exception {
    Topic topic = new PosternTopic("VirtualTopic.Orders");
    Queue billing = new PosternQueue("Consumer.Billing.VirtualTopic.Orders");
    send(topic, "too early");
    consumer(billing).close();
    MessageConsumer shipping = consumer(new PosternQueue("Consumer.Shipping.VirtualTopic.Orders"));
    MessageConsumer subscriber = consumer(topic);
    send(topic, "a");
    send(new PosternTopic("VirtualTopic.Other"), "elsewhere");
    assertDelivers(consumer(billing), "a");
    assertDelivers(shipping, "a");
    assertDelivers(subscriber, "a");
  }

  @JmsTest
  void aConsumerQueueOfAVirtualTopicIsStillFedAfterARestart() throws Exception {
    String name = "Consumer.Billing.VirtualTopic.Orders";
    broker.stopAfter(
        factory -> {
          try (JMSContext context = factory.createContext()) {
            context.createConsumer(context.createQueue(name));
          }
        });
    send(new PosternTopic("VirtualTopic.Orders"), "a");
    assertDelivers(consumer(new PosternQueue(name)), "a");
  }

  @JmsTest
  void aConfiguredQueueIsFedFromItsTopics() throws Exception {
    broker.configureSpace("<queue name='orders' from-topic='prices.#'/>");
    send(new PosternTopic("prices.gold"), "published");
    send(OTHER_TOPIC, "elsewhere");
    send(QUEUE, "sent");
    assertDelivers(consumer(QUEUE), "published", "sent");
  }

  @JmsTest
  void anExclusiveConsumerGetsEverythingUntilItCloses() throws Exception {
    assertExclusive(new PosternQueue("classic?consumer.exclusive=true"));
    assertExclusive(new PosternQueue("artemis?exclusive=true"));
  }

  @JmsTest
  void aQueueCanBeConfiguredAsExclusive() throws Exception {
    broker.configureSpace("<queue name='orders' exclusive='true'/>");
    assertExclusive(QUEUE);
  }

  @JmsTest
  void aLastValueQueueKeepsTheNewestMessageOfEachKey() throws Exception {
    broker.configureSpace("<queue name='orders' last-value-key='symbol'/>");
    assertLastValue(QUEUE, "symbol");
    assertLastValue(new PosternQueue("standard?last-value=true"), "_AMQ_LVQ_NAME");
    assertLastValue(new PosternQueue("keyed?last-value-key=isin"), "isin");
  }

  @JmsTest
  void theLastValuePropertyReplacesNothingOnAnOrdinaryQueue() throws Exception {
    send(QUEUE, message("a", "_AMQ_LVQ_NAME", "k"));
    send(QUEUE, message("b", "_AMQ_LVQ_NAME", "k"));
    assertDelivers(consumer(QUEUE), "a", "b");
  }

  @JmsTest
  void optionsAreNoPartOfAQueuesName() throws Exception {
    send(QUEUE, "a");
    assertDelivers(consumer(new PosternQueue("orders?consumer.exclusive=true")), "a");
  }

  @JmsTest
  void compositeNamesAreRefused() throws Exception {
    assertRefusedBothWays("a,b", "composite");
  }

  @JmsTest
  void advisoriesAreRefused() throws Exception {
    assertRefusedBothWays("ActiveMQ.Advisory.Connection", "advisor");
  }

  @JmsTest
  void fullyQualifiedQueueNamesAreRefused() throws Exception {
    assertRefusedBothWays("address::queue", "::");
  }

  @JmsTest
  void otherDestinationOptionsAreRefused() throws Exception {
    assertRefusedBothWays("orders?consumer.prefetchSize=1", "consumer.prefetchSize");
  }

  @JmsTest
  void aWildcardCannotBeSentToOrConsumedAsAQueue() throws Exception {
    for (String name : List.of("a.*", "a.#", "a.>")) {
      assertRefused("wildcard", () -> send(sender().createTopic(name), "a"));
      assertRefused("wildcard", () -> send(sender().createQueue(name), "a"));
      assertRefused("wildcard", () -> sender().createConsumer(sender().createQueue(name)));
    }
  }

  @JmsTest
  void repeatingSchedulesAreRefusedInEitherDeliveryMode() throws Exception {
    MessageProducer producer = sender().createProducer(QUEUE);
    Map<String, Object> schedules =
        Map.of(
            "AMQ_SCHEDULED_CRON",
            "0 * * * *",
            "AMQ_SCHEDULED_PERIOD",
            1000L,
            "AMQ_SCHEDULED_REPEAT",
            3);
    schedules.forEach(
        (name, value) -> {
          for (int mode : new int[] {PERSISTENT, NON_PERSISTENT}) {
            assertThatThrownBy(() -> producer.send(message("a", name, value), mode, 4, 0))
                .isInstanceOf(JMSException.class)
                .hasMessageContaining(name);
          }
        });
    assertThat(browse(QUEUE)).isEmpty();
  }

  private void assertExclusive(Queue queue) throws Exception {
    MessageConsumer oldest = consumer(queue);
    MessageConsumer standby = consumer(queue);
    send(queue, "a", "b", "c", "d");
    assertNothingWaits(standby);
    assertThat(take(oldest, 2)).containsExactly("a", "b");
    oldest.close();
    assertDelivers(standby, "c", "d");
  }

  private void assertLastValue(Queue queue, String key) throws Exception {
    send(queue, message("gold 1", key, "gold"));
    send(queue, message("tin 1", key, "tin"));
    send(queue, "no key", "no key");
    send(queue, message("gold 2", key, "gold"));
    assertThat(browse(queue)).containsExactlyInAnyOrder("gold 2", "tin 1", "no key", "no key");
  }

  private void assertRefusedBothWays(String name, String idiom) throws Exception {
    Session session = sender();
    for (Callable<Destination> destination :
        List.<Callable<Destination>>of(
            () -> session.createQueue(name), () -> session.createTopic(name))) {
      assertRefused(idiom, () -> send(destination.call(), "a"));
      assertRefused(idiom, () -> session.createConsumer(destination.call()));
    }
  }

  private static void assertRefused(String idiom, Executable call) {
    assertThat(assertThrows(InvalidDestinationException.class, call).getMessage())
        .containsIgnoringCase(idiom);
  }
}
