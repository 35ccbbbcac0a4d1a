package io.postern.conformance;

import static io.postern.conformance.Waiting.PATIENCE_MS;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.stream.IntStream;

/** Sending, receiving and checking text messages. */
final class Messages {
  private Messages() {}

  /** The texts "0", "1" and so on. */
  static String[] numbered(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toArray(String[]::new);
  }

  static void produce(Session session, Destination destination, String... texts)
      throws JMSException {
    try (MessageProducer producer = session.createProducer(destination)) {
      for (String text : texts) {
        producer.send(session.createTextMessage(text));
      }
    }
  }

  static Message next(MessageConsumer consumer) throws JMSException {
    Message message = consumer.receive(PATIENCE_MS);
    assertThat(message).as("the next message").isNotNull();
    return message;
  }

  static List<String> take(MessageConsumer consumer, int count) throws JMSException {
    List<String> texts = new ArrayList<>();
    while (texts.size() < count) {
      texts.add(text(next(consumer)));
    }
    return texts;
  }

  /** Asserts that these come, in this order, and nothing after them. */
  static void assertDelivers(MessageConsumer consumer, String... texts) throws JMSException {
    for (String text : texts) {
      assertThat(text(next(consumer))).isEqualTo(text);
    }
    assertNothingWaits(consumer);
  }

  /** This needs no wait, because {@code receiveNoWait} asks the broker before it returns null. */
  static void assertNothingWaits(MessageConsumer consumer) throws JMSException {
    assertThat(consumer.receiveNoWait()).as("a further message").isNull();
  }

  static void assertFirstDelivery(Message message, String text) throws JMSException {
    assertThat(text(message)).isEqualTo(text);
    assertThat(message.getJMSRedelivered()).as("JMSRedelivered of " + text).isFalse();
    assertThat(deliveryCount(message)).as("JMSXDeliveryCount of " + text).isOne();
  }

  static void assertRedelivery(Message message, String text, int count) throws JMSException {
    assertThat(text(message)).isEqualTo(text);
    assertThat(message.getJMSRedelivered()).as("JMSRedelivered of " + text).isTrue();
    assertThat(deliveryCount(message)).as("JMSXDeliveryCount of " + text).isEqualTo(count);
  }

  static List<String> browsed(QueueBrowser browser) throws JMSException {
    try (browser) {
      Enumeration<?> messages = browser.getEnumeration();
      return Collections.list(messages).stream().map(message -> text((Message) message)).toList();
    }
  }

  static String text(Message message) {
    assertThat(message).isInstanceOf(TextMessage.class);
    try {
      return ((TextMessage) message).getText();
    } catch (JMSException e) {
      throw new AssertionError(e);
    }
  }

  static int deliveryCount(Message message) throws JMSException {
    return message.getIntProperty("JMSXDeliveryCount");
  }
}
