package io.postern.conformance;

import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Waiting.HOUR_MS;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static io.postern.conformance.Waiting.letPass;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.List;

class HeaderTest extends JmsCase {
  @JmsTest
  void sendOverwritesTheHeadersOfTheCallersMessage() throws Exception {
    Message message = sender().createMessage();
    message.setJMSDestination(TOPIC);
    message.setJMSDeliveryMode(PERSISTENT);
    message.setJMSPriority(1);
    message.setJMSMessageID("ID:mine");
    message.setJMSTimestamp(1);
    message.setJMSExpiration(2);
    message.setJMSDeliveryTime(3);

    long before = System.currentTimeMillis();
    sender().createProducer(QUEUE).send(message, NON_PERSISTENT, 7, HOUR_MS);
    long after = System.currentTimeMillis();

    assertThat(message.getJMSDestination()).isEqualTo(QUEUE);
    assertThat(message.getJMSDeliveryMode()).isEqualTo(NON_PERSISTENT);
    assertThat(message.getJMSPriority()).isEqualTo(7);
    assertThat(message.getJMSMessageID()).startsWith("ID:").isNotEqualTo("ID:mine");
    assertThat(message.getJMSTimestamp()).isBetween(before, after);
    assertThat(message.getJMSExpiration()).isBetween(before + HOUR_MS, after + HOUR_MS);
    assertThat(message.getJMSDeliveryTime()).isBetween(before, after);
    assertThat(headers(next(consumer(QUEUE)))).isEqualTo(headers(message));
  }

  @JmsTest
  void aMessageIsPersistentWithPriorityFourAndNoExpiryByDefault() throws Exception {
    Message received = roundTrip(sender().createMessage());
    assertThat(received.getJMSDeliveryMode()).isEqualTo(PERSISTENT);
    assertThat(received.getJMSPriority()).isEqualTo(4);
    assertThat(received.getJMSExpiration()).isZero();
    assertThat(received.getJMSReplyTo()).isNull();
    assertThat(received.getJMSCorrelationID()).isNull();
    assertThat(received.getJMSType()).isNull();
  }

  @JmsTest
  void theApplicationsHeadersTravelUnchanged() throws Exception {
    Message message = sender().createMessage();
    message.setJMSCorrelationID("order-17");
    message.setJMSType("invoice");
    message.setJMSReplyTo(TOPIC);
    Message received = roundTrip(message);
    assertThat(received.getJMSCorrelationID()).isEqualTo("order-17");
    assertThat(received.getJMSType()).isEqualTo("invoice");
    assertThat(received.getJMSReplyTo()).isInstanceOf(Topic.class).isEqualTo(TOPIC);
  }

  @JmsTest
  void aCorrelationIdCanBeAnyBytes() throws Exception {
    Message message = sender().createMessage();
    message.setJMSCorrelationIDAsBytes(new byte[] {0, -1, -128});
    assertThat(roundTrip(message).getJMSCorrelationIDAsBytes()).containsExactly(0, -1, -128);
  }

  @JmsTest
  void everySendOfOneMessageGetsItsOwnId() throws Exception {
    Message message = sender().createMessage();
    List<String> ids = new ArrayList<>();
    for (Session session : List.of(sender(), sender(), session(), session())) {
      session.createProducer(QUEUE).send(message);
      ids.add(message.getJMSMessageID());
    }
    assertThat(ids).doesNotHaveDuplicates().allMatch(id -> id.startsWith("ID:"));
  }

  @JmsTest
  void aDisabledIdIsNullAndADisabledTimestampIsZero() throws Exception {
    MessageProducer producer = sender().createProducer(QUEUE);
    producer.setDisableMessageID(true);
    producer.setDisableMessageTimestamp(true);
    Message message = sender().createMessage();
    producer.send(message);
    for (Message each : List.of(message, next(consumer(QUEUE)))) {
      assertThat(each.getJMSMessageID()).isNull();
      assertThat(each.getJMSTimestamp()).isZero();
    }
  }

  @JmsTest
  void expirationAndDeliveryTimeCountFromTheSendNotTheCommit() throws Exception {
    Session session = session(SESSION_TRANSACTED);
    MessageProducer producer = session.createProducer(QUEUE);
    producer.setTimeToLive(HOUR_MS);
    producer.setDeliveryDelay(50);
    long before = System.currentTimeMillis();
    producer.send(session.createMessage());
    long after = System.currentTimeMillis();
    letPass(MOMENT_MS);
    session.commit();

    Message received = next(consumer(QUEUE));
    assertThat(received.getJMSExpiration()).isBetween(before + HOUR_MS, after + HOUR_MS);
    assertThat(received.getJMSDeliveryTime()).isBetween(before + 50, after + 50);
  }

  @JmsTest
  void theHeadersOfAReceivedMessageCanBeWritten() throws Exception {
    Message received = roundTrip(sender().createMessage());
    received.setJMSCorrelationID("reply");
    received.setJMSReplyTo(OTHER_QUEUE);
    received.setJMSPriority(9);
    assertThat(received.getJMSCorrelationID()).isEqualTo("reply");
    assertThat(received.getJMSPriority()).isEqualTo(9);
    assertThat(roundTrip(received).getJMSReplyTo()).isEqualTo(OTHER_QUEUE);
  }

  private static List<Object> headers(Message message) throws JMSException {
    return List.of(
        message.getJMSDestination(),
        message.getJMSDeliveryMode(),
        message.getJMSPriority(),
        message.getJMSMessageID(),
        message.getJMSTimestamp(),
        message.getJMSExpiration(),
        message.getJMSDeliveryTime());
  }
}
