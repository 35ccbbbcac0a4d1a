package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.BytesMessage;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.Collections;
import java.util.List;
import java.util.Random;

class ProducerTest extends JmsCase {
  @JmsTest
  void orderHoldsForEachDeliveryModeWhenSyncAndAsyncSendsAreMixed() throws Exception {
    for (int mode : new int[] {PERSISTENT, NON_PERSISTENT}) {
      MessageProducer producer = sender().createProducer(QUEUE);
      producer.setDeliveryMode(mode);
      for (String text : numbered(200)) {
        if (text.endsWith("3")) {
          producer.send(sender().createTextMessage(text));
        } else {
          producer.send(sender().createTextMessage(text), new Inbox());
        }
      }
      try (MessageConsumer consumer = consumer(QUEUE)) {
        assertDelivers(consumer, numbered(200));
      }
    }
  }

  @JmsTest
  void aDestinationIsNamedExactlyOnce() throws Exception {
    Message message = sender().createMessage();
    MessageProducer bound = sender().createProducer(QUEUE);
    MessageProducer unbound = sender().createProducer(null);
    assertAllThrow(
        UnsupportedOperationException.class,
        () -> bound.send(OTHER_QUEUE, message),
        () -> bound.send(QUEUE, message),
        () -> unbound.send(message),
        () -> unbound.send(message, new Inbox()));
    assertAllThrow(
        InvalidDestinationException.class,
        () -> unbound.send(null, message),
        () -> sender().createConsumer(null),
        () -> sender().createBrowser(null));
  }

  @JmsTest
  void aBadPriorityOrDeliveryModeIsRefusedBySettersAndSend() throws Exception {
    Message message = sender().createMessage();
    MessageProducer producer = sender().createProducer(QUEUE);
    assertAllThrow(
        JMSException.class,
        () -> producer.setPriority(-1),
        () -> producer.setPriority(10),
        () -> producer.setDeliveryMode(0),
        () -> producer.send(message, 3, 4, 0),
        () -> producer.send(message, PERSISTENT, 10, 0));
    assertThat(browse(QUEUE)).isEmpty();
  }

  @JmsTest
  void higherPrioritiesGoFirstAndEqualOnesKeepTheirOrder() throws Exception {
    MessageProducer producer = sender().createProducer(QUEUE);
    for (String text : List.of("4a", "0a", "9a", "4b", "9b", "5a")) {
      producer.send(sender().createTextMessage(text), PERSISTENT, text.charAt(0) - '0', 0);
    }
    String[] expected = {"9a", "9b", "5a", "4a", "4b", "0a"};
    assertThat(browse(QUEUE)).containsExactly(expected);
    assertDelivers(consumer(QUEUE), expected);
  }

  @JmsTest
  void aFinePriorityRanksBetweenTheStandardOnes() throws Exception {
    send(QUEUE, "standard");
    for (int priority : new int[] {0, 44, 46, 100}) {
      send(QUEUE, message("" + priority, "JMS_Postern_Priority", priority));
    }
    assertThrows(JMSException.class, () -> send(QUEUE, message("", "JMS_Postern_Priority", 101)));
    assertDelivers(consumer(QUEUE), "100", "46", "standard", "44", "0");
  }

  @JmsTest
  void compressedBodiesReachAConsumerThatDidNotAskForCompression() throws Exception {
    byte[] noise = new byte[100_000];
    new Random(1).nextBytes(noise);
    String[] texts = {"", "short", "😀 repeated ".repeat(20_000)};
    Session session = session("compress=true");
    produce(session, QUEUE, texts);
    BytesMessage bytes = session.createBytesMessage();
    bytes.writeBytes(noise);
    session.createProducer(OTHER_QUEUE).send(bytes);
    assertThat(browse(QUEUE)).containsExactly(texts);
    assertDelivers(consumer(QUEUE), texts);
    assertThat(next(consumer(OTHER_QUEUE)).getBody(byte[].class)).isEqualTo(noise);
  }

  @JmsTest
  void aCompressedBodyCountsTowardsAQueuesSizeAsCompressed() throws Exception {
    broker.configureSpace("<queue name='orders' max-size='1MiB'/>");
    String[] texts = Collections.nCopies(20, "x".repeat(500_000)).toArray(String[]::new);
    produce(session("compress=true"), QUEUE, texts);
    assertThat(browse(QUEUE)).hasSize(20);
  }
}
