package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.text;
import static io.postern.conformance.Waiting.HOUR_MS;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Destination;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.List;

class DelayTest extends JmsCase {
  /** The sender and the broker each round to a millisecond. */
  private static final long ROUNDING_MS = 5;

  @JmsTest
  void aDelayedMessageIsHiddenAndHoldsUpNoOther() throws Exception {
    delayed(QUEUE, "later", HOUR_MS);
    send(QUEUE, "now");
    assertThat(browse(QUEUE)).containsExactly("now");
    assertDelivers(consumer(QUEUE), "now");
  }

  @JmsTest
  void aDelayedMessageArrivesNoEarlierThanItsDeliveryTime() throws Exception {
    MessageConsumer consumer = consumer(QUEUE);
    long due = System.currentTimeMillis() + 300;
    delayed(QUEUE, "a", 300);
    assertThat(next(consumer).getJMSDeliveryTime())
        .isBetween(due, System.currentTimeMillis() + ROUNDING_MS);
  }

  @JmsTest
  void aDelayedMessageGoesOnlyToSubscriptionsThatExistedAtItsSend() throws Exception {
    MessageConsumer early = consumer(TOPIC);
    Session other = session();
    delayed(TOPIC, "a", 500);
    MessageConsumer late = other.createConsumer(TOPIC);
    assertDelivers(early, "a");
    assertNothingWaits(late);
  }

  @JmsTest
  void eachSchedulingPropertyHoldsAMessageBack() throws Exception {
    MessageConsumer consumer = consumer(QUEUE);
    for (String property :
        List.of("JMS_Postern_DeliverAt", "_AMQ_SCHED_DELIVERY", "AMQ_SCHEDULED_DELAY")) {
      long now = System.currentTimeMillis();
      long origin = property.endsWith("DELAY") ? 0 : now;
      send(QUEUE, message("in an hour", property, origin + HOUR_MS));
      send(QUEUE, message("soon", property, origin + 300));
      assertThat(text(next(consumer))).as(property).isEqualTo("soon");
      assertThat(System.currentTimeMillis() + ROUNDING_MS)
          .as(property)
          .isGreaterThanOrEqualTo(now + 300);
    }
    assertNothingWaits(consumer);
  }

  @JmsTest
  void aTimeInThePastMeansNow() throws Exception {
    send(QUEUE, message("a", "JMS_Postern_DeliverAt", 1L));
    assertThat(browse(QUEUE)).containsExactly("a");
  }

  private void delayed(Destination destination, String text, long delayMs) throws Exception {
    MessageProducer producer = sender().createProducer(destination);
    producer.setDeliveryDelay(delayMs);
    producer.send(sender().createTextMessage(text));
  }
}
