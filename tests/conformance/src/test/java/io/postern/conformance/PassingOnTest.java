package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.next;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import java.util.Collections;
import java.util.Enumeration;

/** What one application hands to the next: reply addresses as text, and whole messages. */
class PassingOnTest extends JmsCase {
  private static final String DELAY = "AMQ_SCHEDULED_DELAY";

  @JmsTest
  void aReplyReachesATemporaryQueueByItsName() throws Exception {
    Session session = session();
    TemporaryQueue replies = session.createTemporaryQueue();
    MessageConsumer consumer = session.createConsumer(replies);
    Queue named = sender().createQueue(replies.getQueueName());
    assertThat(named).isEqualTo(replies);
    send(named, "reply");
    assertDelivers(consumer, "reply");
  }

  @JmsTest
  void aReplyReachesATemporaryTopicByItsName() throws Exception {
    Session session = session();
    TemporaryTopic replies = session.createTemporaryTopic();
    MessageConsumer consumer = session.createConsumer(replies);
    send(sender().createTopic(replies.getTopicName()), "reply");
    assertDelivers(consumer, "reply");
  }

  @JmsTest
  void aNameThatOnlyStartsLikeATemporaryOneIsOrdinary() throws Exception {
    assertThat(sender().createQueue("temporary-staff-1")).isNotInstanceOf(TemporaryQueue.class);
  }

  @JmsTest
  void aScheduledDelayIsNotShownOnReceipt() throws Exception {
    Message received = roundTrip(delayedBetweenTwoProperties());
    assertThat(received.propertyExists(DELAY)).isFalse();
    assertThat(received.getObjectProperty(DELAY)).isNull();
    Enumeration<?> names = received.getPropertyNames();
    assertThat(Collections.list(names).toArray())
        .containsExactly("before", "after", "JMSXDeliveryCount");
  }

  @JmsTest
  void aMessageThatIsSentOnLosesItsScheduledDelayAndNothingElse() throws Exception {
    send(OTHER_QUEUE, roundTrip(delayedBetweenTwoProperties()));
    // A selector sees what the broker does, and so what it would act on.
    Message passedOn = next(session().createConsumer(OTHER_QUEUE, DELAY + " IS NULL"));
    assertThat(passedOn.getIntProperty("before")).isOne();
    assertThat(passedOn.getStringProperty("after")).isEqualTo("two");
  }

  @JmsTest
  void aMessageThatIsPutBackOnItsQueueIsNoRepeatOfItself() throws Exception {
    MessageConsumer consumer = session().createConsumer(OTHER_QUEUE);
    send(OTHER_QUEUE, message("retried", "JMS_Postern_DedupId", "payment-1"));
    Message received = next(consumer);
    assertThat(received.getStringProperty("JMS_Postern_DedupId")).isEqualTo("payment-1");
    send(OTHER_QUEUE, received);
    assertDelivers(consumer, "retried");
  }

  private Message delayedBetweenTwoProperties() throws Exception {
    Message message = message("late", "before", 1);
    message.setLongProperty(DELAY, 1);
    message.setStringProperty("after", "two");
    return message;
  }
}
