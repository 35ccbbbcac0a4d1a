package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Waiting.HOUR_MS;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static io.postern.conformance.Waiting.letPass;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Destination;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;

class ExpiryTest extends JmsCase {
  @JmsTest
  void anExpiredMessageIsNeitherBrowsedNorDeliveredNorDead() throws Exception {
    sendLiving(QUEUE, "expired", 20);
    sendLiving(QUEUE, "alive", HOUR_MS);
    letPass(MOMENT_MS);
    assertThat(browse(QUEUE)).containsExactly("alive");
    assertDelivers(consumer(QUEUE), "alive");
    assertThat(browse(DLQ)).isEmpty();
  }

  @JmsTest
  void aMessageExpiresWhileItWaitsForAnOpenConsumer() throws Exception {
    for (Destination destination : List.of(QUEUE, TOPIC)) {
      Session session = session();
      MessageConsumer consumer = session.createConsumer(destination);
      sendLiving(destination, "expired", 50);
      send(destination, "alive");
      // The client has what was pushed to it once the broker has answered something later.
      session.createTemporaryQueue();
      letPass(MOMENT_MS);
      assertDelivers(consumer, "alive");
    }
  }

  @JmsTest
  void anExpiryQueueKeepsExpiredMessagesAndSaysWhyAndWhence() throws Exception {
    broker.configureSpace("<queue name='orders' expiry-queue='invoices'/>");
    Message sent = sendLiving(QUEUE, "a", 20);
    Message expired = next(consumer(OTHER_QUEUE));
    assertThat(expired.getJMSMessageID()).isEqualTo(sent.getJMSMessageID());
    assertThat(expired.getStringProperty("JMS_Postern_DeadReason")).isEqualTo("expired");
    assertThat(expired.getStringProperty("JMS_Postern_OriginalQueue")).isEqualTo("orders");
    assertThat(browse(QUEUE)).isEmpty();
  }

  @JmsTest
  void aMessageCanExpireBeforeItsTransactionCommits() throws Exception {
    Session session = session(SESSION_TRANSACTED);
    session.createProducer(QUEUE).send(session.createTextMessage("a"), PERSISTENT, 4, 100);
    // The broker has the message once it has answered something later.
    session.createTemporaryQueue();
    letPass(MOMENT_MS);
    session.commit();
    assertThat(browse(QUEUE)).isEmpty();
  }

  private Message sendLiving(Destination destination, String text, long timeToLiveMs)
      throws Exception {
    Message message = sender().createTextMessage(text);
    sender().createProducer(destination).send(message, PERSISTENT, 4, timeToLiveMs);
    return message;
  }
}
