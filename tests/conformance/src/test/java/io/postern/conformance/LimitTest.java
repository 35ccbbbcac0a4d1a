package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.text;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

class LimitTest extends JmsCase {
  private static final String BODY = "x".repeat(8 << 10);

  @JmsTest
  void aFullQueueRefusesAfterTheCallTimeoutAndDropsNothing() throws Exception {
    broker.configureSpace("<queue name='orders' max-size='64KiB'/>");
    Session session = session("callTimeout=5000");
    MessageProducer producer = session.createProducer(QUEUE);
    List<String> accepted = new ArrayList<>();
    assertThatThrownBy(
            () -> {
              for (String number : numbered(1000)) {
                producer.send(session.createTextMessage(number + BODY));
                accepted.add(number + BODY);
              }
            })
        .isInstanceOf(ResourceAllocationException.class)
        .hasMessageContainingAll("orders", "max-size");

    produce(session, OTHER_QUEUE, "other queues still take messages");
    MessageConsumer consumer = session.createConsumer(QUEUE);
    assertThat(accepted).isNotEmpty();
    assertDelivers(consumer, accepted.toArray(String[]::new));
    producer.send(session.createTextMessage("again"));
    assertDelivers(consumer, "again");
  }

  @JmsTest
  void aWaitingSenderResumesWhenItsOwnConnectionDrainsTheQueue() throws Exception {
    broker.configureSpace("<queue name='orders' max-size='64KiB'/>");
    Connection connection = connect();
    for (int mode : new int[] {PERSISTENT, NON_PERSISTENT}) {
      Background<Void> sending = overfill(connection, mode).blocked();
      try (MessageConsumer consumer = connection.createSession().createConsumer(QUEUE)) {
        for (String number : numbered(300)) {
          assertThat(text(next(consumer))).isEqualTo(number + BODY);
        }
      }
      sending.result();
    }
  }

  @JmsTest
  void closeReleasesAWaitingSender() throws Exception {
    broker.configureSpace("<queue name='orders' max-size='64KiB'/>");
    Connection connection = connect();
    Background<Void> sending = overfill(connection, PERSISTENT).blocked();
    Background.run(connection::close).result();
    assertThatThrownBy(sending::result).hasCauseInstanceOf(JMSException.class);
  }

  @JmsTest
  void anInterruptReleasesAWaitingSender() throws Exception {
    broker.configureSpace("<queue name='orders' max-size='64KiB'/>");
    Background<Void> sending = overfill(connect(), PERSISTENT).blocked();
    sending.interrupt();
    assertThatThrownBy(sending::result).hasCauseInstanceOf(JMSException.class);
  }

  @JmsTest
  void aBodyOfManyMegabytesArrivesIntact() throws Exception {
    byte[] body = new byte[20 << 20];
    new Random(1).nextBytes(body);
    BytesMessage message = sender().createBytesMessage();
    message.writeBytes(body);
    assertThat(Arrays.mismatch(roundTrip(message).getBody(byte[].class), body)).isEqualTo(-1);
  }

  @JmsTest
  void anOversizedHeadIsRefusedAndTheSessionGoesOn() throws Exception {
    assertThrows(JMSException.class, () -> send(QUEUE, message("", "p", "x".repeat(1 << 20))));
    send(QUEUE, message("fits", "p", "x".repeat(1_000_000)));
    assertDelivers(consumer(QUEUE), "fits");
  }

  @JmsTest
  void aNameMayHave1024Bytes() throws Exception {
    Queue longest = sender().createQueue("é".repeat(512));
    send(longest, "a");
    assertDelivers(consumer(longest), "a");
    String tooLong = "é".repeat(512) + "x";
    assertAllThrow(
        JMSException.class,
        () -> send(sender().createQueue(tooLong), "a"),
        () -> sender().createSharedConsumer(TOPIC, tooLong),
        () -> unstarted().setClientID(tooLong));
  }

  private static Background<Void> overfill(Connection connection, int deliveryMode)
      throws JMSException {
    Session session = connection.createSession();
    MessageProducer producer = session.createProducer(QUEUE);
    return Background.run(
        () -> {
          for (String number : numbered(300)) {
            producer.send(session.createTextMessage(number + BODY), deliveryMode, 4, 0);
          }
        });
  }
}
