package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Waiting.PATIENCE_MS;
import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.DUPS_OK_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.IllegalStateRuntimeException;
import jakarta.jms.InvalidClientIDRuntimeException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.InvalidSelectorRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.MessageNotWriteableRuntimeException;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TextMessage;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

class ContextTest extends JmsCase {
  @JmsTest
  void aContextStartsWithItsFirstConsumer() throws Exception {
    JMSContext context = context();
    context.createProducer().send(QUEUE, "a");
    assertThat(context.createConsumer(QUEUE).receiveBody(String.class, PATIENCE_MS)).isEqualTo("a");
  }

  @JmsTest
  void withoutAutoStartItWaitsForStart() throws Exception {
    send(QUEUE, "a");
    JMSContext context = context();
    context.setAutoStart(false);
    JMSConsumer consumer = context.createConsumer(QUEUE);
    assertThat(consumer.receiveNoWait()).isNull();
    context.start();
    assertThat(consumer.receiveBody(String.class, PATIENCE_MS)).isEqualTo("a");
  }

  @JmsTest
  void relatedContextsShareAConnectionThatClosesWithTheLast() throws Exception {
    JMSContext first = context();
    first.setClientID("shared");
    JMSContext second = closedAfterwards(first.createContext(CLIENT_ACKNOWLEDGE));
    TemporaryQueue queue = first.createTemporaryQueue();
    first.close();
    first.close();
    assertThat(second.getClientID()).isEqualTo("shared");
    second.createProducer().send(queue, "a");
    assertThat(second.createConsumer(queue).receiveBody(String.class, PATIENCE_MS)).isEqualTo("a");
    assertThrows(InvalidClientIDRuntimeException.class, () -> context().setClientID("shared"));
    second.close();
    context().setClientID("shared");
  }

  @JmsTest
  void eachKindOfBodyIsSentAndReceivedDirectly() throws Exception {
    JMSContext context = context();
    context
        .createProducer()
        .send(QUEUE, new byte[] {1})
        .send(QUEUE, Map.<String, Object>of("k", 2))
        .send(QUEUE, (Serializable) 3L);
    JMSConsumer consumer = context.createConsumer(QUEUE);
    assertThat(consumer.receiveBodyNoWait(byte[].class)).containsExactly(1);
    assertThat(consumer.receiveBody(Object.class)).isEqualTo(Map.of("k", 2));
    assertThat(consumer.receiveBody(Long.class, PATIENCE_MS)).isEqualTo(3);
    assertThat(consumer.receiveBodyNoWait(String.class)).isNull();
  }

  @JmsTest
  void inAutomaticModesABodyOfTheWrongTypeGoesBackUnmarked() throws Exception {
    for (int mode : new int[] {AUTO_ACKNOWLEDGE, DUPS_OK_ACKNOWLEDGE}) {
      try (JMSConsumer consumer = afterAWrongType(context(mode))) {
        assertFirstDelivery(consumer.receive(PATIENCE_MS), "a");
        assertFirstDelivery(consumer.receive(PATIENCE_MS), "b");
      }
    }
  }

  @JmsTest
  void withClientAcknowledgeABodyOfTheWrongTypeCountsAsDelivered() throws Exception {
    JMSContext context = context(CLIENT_ACKNOWLEDGE);
    JMSConsumer consumer = afterAWrongType(context);
    assertFirstDelivery(consumer.receive(PATIENCE_MS), "b");
    context.recover();
    assertRedelivery(consumer.receive(PATIENCE_MS), "a", 2);
    context.acknowledge();
    context.close();
    assertDelivers(consumer(QUEUE), "b");
  }

  @JmsTest
  void inATransactionABodyOfTheWrongTypeCountsAsDelivered() throws Exception {
    JMSContext context = context(SESSION_TRANSACTED);
    JMSConsumer consumer = afterAWrongType(context);
    assertFirstDelivery(consumer.receive(PATIENCE_MS), "b");
    context.rollback();
    assertRedelivery(consumer.receive(PATIENCE_MS), "a", 2);
  }

  @JmsTest
  void receiveBodyRefusesAMessageWithoutABody() throws Exception {
    send(QUEUE, sender().createMessage());
    JMSConsumer consumer = context().createConsumer(QUEUE);
    assertThrows(
        MessageFormatRuntimeException.class, () -> consumer.receiveBody(Object.class, PATIENCE_MS));
    assertThat(consumer.receiveNoWait()).isNotNull();
  }

  @JmsTest
  void theProducersPropertiesAndHeadersOverrideTheMessages() throws Exception {
    TextMessage message = message("a", "p", 1);
    message.setIntProperty("own", 1);
    message.setJMSType("message");
    message.setJMSCorrelationID("message");
    context()
        .createProducer()
        .setProperty("p", 2)
        .setJMSType("producer")
        .setJMSReplyTo(TOPIC)
        .setPriority(8)
        .send(QUEUE, message);
    Message received = next(consumer(QUEUE));
    assertThat(received.getIntProperty("p")).isEqualTo(2);
    assertThat(received.getIntProperty("own")).isOne();
    assertThat(received.getJMSType()).isEqualTo("producer");
    assertThat(received.getJMSCorrelationID()).isEqualTo("message");
    assertThat(received.getJMSReplyTo()).isEqualTo(TOPIC);
    assertThat(received.getJMSPriority()).isEqualTo(8);
  }

  @JmsTest
  void theProducersPropertiesCannotBeAppliedToAReceivedMessage() throws Exception {
    Message received = roundTrip(sender().createMessage());
    JMSProducer producer = context().createProducer().setProperty("p", 1);
    assertThrows(MessageNotWriteableRuntimeException.class, () -> producer.send(QUEUE, received));
  }

  @JmsTest
  void eachExceptionHasItsRuntimeCounterpart() throws Exception {
    JMSContext context = context();
    assertThrows(InvalidSelectorRuntimeException.class, () -> context.createConsumer(QUEUE, "="));
    assertAllThrow(
        InvalidDestinationRuntimeException.class,
        () -> context.unsubscribe("unknown"),
        () -> context.createProducer().send(null, "a"));
    assertThrows(
        MessageFormatRuntimeException.class,
        () -> context.createProducer().setProperty("p", List.of()));
    assertThrows(IllegalStateRuntimeException.class, context::commit);
    context.close();
    assertAllThrow(
        IllegalStateRuntimeException.class,
        context::createMessage,
        () -> context.createContext(AUTO_ACKNOWLEDGE));
  }

  @JmsTest
  void aListenerCannotStopOrCloseItsContext() throws Exception {
    JMSContext context = context();
    Inbox inbox =
        new Inbox(
            message ->
                assertAllThrow(IllegalStateRuntimeException.class, context::stop, context::close));
    context.createConsumer(QUEUE).setMessageListener(inbox);
    send(QUEUE, "a", "b");
    assertThat(inbox.take(2)).containsExactly("a", "b");
  }

  private JMSConsumer afterAWrongType(JMSContext context) throws Exception {
    send(QUEUE, "a", "b");
    JMSConsumer consumer = context.createConsumer(QUEUE);
    assertThrows(
        MessageFormatRuntimeException.class,
        () -> consumer.receiveBody(Integer.class, PATIENCE_MS));
    return consumer;
  }
}
