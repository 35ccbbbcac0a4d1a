package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.deliveryCount;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.take;
import static io.postern.conformance.Messages.text;
import static io.postern.conformance.Waiting.HOUR_MS;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.concurrent.TimeUnit;

class RedeliveryTest extends JmsCase {
  @JmsTest
  void anOrderlyCloseKeepsTheOrderAndMarksOnlyWhatWasHandedOver() throws Exception {
    send(QUEUE, "a", "b", "c", "d");
    try (Connection connection = connect()) {
      take(connection.createSession(CLIENT_ACKNOWLEDGE).createConsumer(QUEUE), 2);
    }
    MessageConsumer consumer = consumer(QUEUE);
    assertRedelivery(next(consumer), "a", 2);
    assertRedelivery(next(consumer), "b", 2);
    assertFirstDelivery(next(consumer), "c");
    assertFirstDelivery(next(consumer), "d");
  }

  @JmsTest
  void laterDeliveriesBackOffAndKeepTheOrder() throws Exception {
    send(QUEUE, "a", "b");
    Session session = session(SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(QUEUE);
    next(consumer);
    int count = 1;
    for (long delayMs : new long[] {0, 100, 200, 400}) {
      long start = System.nanoTime();
      session.rollback();
      assertRedelivery(next(consumer), "a", ++count);
      assertThat(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start))
          .isGreaterThanOrEqualTo(delayMs - 5);
    }
    assertFirstDelivery(next(consumer), "b");
  }

  @JmsTest
  void theSecondDeliveryComesAtOnceAndTheWaitForTheThirdHoldsTheConsumer() throws Exception {
    assertThat(afterTwoRollbacks("").receive(MOMENT_MS)).isNull();
  }

  @JmsTest
  void aQueueCanLetLaterMessagesPassOneThatWaits() throws Exception {
    assertDelivers(afterTwoRollbacks("redelivery-keeps-order='false'"), "b");
  }

  @JmsTest
  void theDelayStopsGrowingAtItsMaximum() throws Exception {
    broker.configureSpace(
        "<queue match='#' max-deliveries='0' redelivery-delay='1ms' max-redelivery-delay='2ms'/>");
    send(QUEUE, "a");
    assertRedelivery(next(afterRollbacks(QUEUE, 40)), "a", 41);
  }

  @JmsTest
  void afterTenDeliveriesAMessageIsDeadWithItsHeadersAndSaysWhyAndWhence() throws Exception {
    broker.configureSpace("<queue match='#' redelivery-delay='1ms' max-redelivery-delay='1ms'/>");
    Message sent = message("a", "p", 7);
    sent.setJMSCorrelationID("c");
    sent.setJMSReplyTo(OTHER_QUEUE);
    sender().createProducer(QUEUE).send(sent, PERSISTENT, 6, HOUR_MS);
    send(QUEUE, "b");
    assertFirstDelivery(next(afterRollbacks(QUEUE, 10)), "b");

    Message dead = next(session().createConsumer(DLQ, "JMS_Postern_DeadReason = 'max-deliveries'"));
    assertThat(text(dead)).isEqualTo("a");
    assertThat(dead.getStringProperty("JMS_Postern_OriginalQueue")).isEqualTo("orders");
    assertThat(dead.getJMSMessageID()).isEqualTo(sent.getJMSMessageID());
    assertThat(dead.getJMSTimestamp()).isEqualTo(sent.getJMSTimestamp());
    assertThat(dead.getJMSExpiration()).isEqualTo(sent.getJMSExpiration());
    assertThat(dead.getJMSPriority()).isEqualTo(6);
    assertThat(dead.getJMSCorrelationID()).isEqualTo("c");
    assertThat(dead.getJMSReplyTo()).isEqualTo(OTHER_QUEUE);
    assertThat(dead.getIntProperty("p")).isEqualTo(7);
  }

  @JmsTest
  void theLimitAndTheDeadLetterQueueAreSetByPatternAndAnExactNameWins() throws Exception {
    broker.configureSpace(
        "<queue match='pay.#' max-deliveries='1' dead-letter-queue='invoices'/><queue"
            + " name='pay.cards' max-deliveries='2'/>");
    Queue cash = sender().createQueue("pay.cash");
    Queue cards = sender().createQueue("pay.cards");
    send(cash, "cash");
    send(cards, "cards");
    assertNothingWaits(afterRollbacks(cash, 1));
    assertNothingWaits(afterRollbacks(cards, 2));
    assertDelivers(consumer(OTHER_QUEUE), "cash", "cards");
    assertThat(browse(DLQ)).isEmpty();
  }

  @JmsTest
  void aDeadLetterOfASubscriptionNamesItsTopicAndSparesOtherSubscribers() throws Exception {
    broker.configureSpace("<queue match='prices' max-deliveries='2'/>");
    MessageConsumer healthy = consumer(TOPIC);
    session()
        .createSharedDurableConsumer(TOPIC, "s")
        .setMessageListener(
            message -> {
              throw new UnsupportedOperationException("thrown by the test");
            });
    send(TOPIC, "a");
    assertThat(next(consumer(DLQ)).getStringProperty("JMS_Postern_OriginalQueue"))
        .isEqualTo("prices");
    assertFirstDelivery(next(healthy), "a");
  }

  private MessageConsumer afterTwoRollbacks(String attributes) throws Exception {
    broker.configureSpace("<queue name='orders' redelivery-delay='3600s' " + attributes + "/>");
    send(QUEUE, "a", "b");
    return afterRollbacks(QUEUE, 2);
  }

  private MessageConsumer afterRollbacks(Queue queue, int rollbacks) throws Exception {
    Session session = session(SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(queue);
    for (int count = 1; count <= rollbacks; count++) {
      assertThat(deliveryCount(next(consumer))).isEqualTo(count);
      session.rollback();
    }
    return consumer;
  }
}
