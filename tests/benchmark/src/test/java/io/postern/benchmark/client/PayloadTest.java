package io.postern.benchmark.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.Arrays;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class PayloadTest {
  private static final long STAMP = Stamp.of(3, 1_234_567);

  private static Connection connection;
  private static Session session;

  private final Payload bytes = BytesPayload.kibibyte();
  private final Payload text = new TextPayload();

  @BeforeAll
  static void connect() throws JMSException {
    // Or Classic opens a port on every interface.
    System.setProperty("activemq.idgenerator.localport", "1");
    connection =
        new ActiveMQConnectionFactory("vm://test?broker.persistent=false&broker.useJmx=false")
            .createConnection();
    session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  @AfterAll
  static void disconnect() throws JMSException {
    connection.close();
  }

  @Test
  void anIntactMessageGivesBackItsStamp() throws JMSException {
    assertThat(BytesPayload.kibibyte().check(received(body()))).isEqualTo(STAMP);
    assertThat(text.check(text.create(session, STAMP))).isEqualTo(STAMP);
  }

  @Test
  void aFlippedBitAnywhereAfterTheStampIsCaught() throws JMSException {
    for (int at = Long.BYTES; at < 1024; at++) {
      byte[] body = body();
      body[at] ^= 1;
      assertThatThrownBy(() -> bytes.check(received(body))).hasMessageContaining("corrupt body");
    }
  }

  @Test
  void aBodyThatIsTooShortOrTooLongIsCaught() {
    for (int length : new int[] {1023, 1025}) {
      assertThatThrownBy(() -> bytes.check(received(Arrays.copyOf(body(), length))))
          .hasMessageContaining("read as " + length);
    }
  }

  @Test
  void textThatLostItsAccentsIsCaught() throws JMSException {
    for (int customer = 0; customer < TextPayload.CUSTOMERS; customer++) {
      TextMessage message = (TextMessage) text.create(session, Stamp.of(0, customer));
      assertThat(message.getText()).hasSize(350);
      message.setText(message.getText().replaceAll("\\P{ASCII}", "?"));
      assertThatThrownBy(() -> text.check(message)).hasMessageContaining("corrupt body");
    }
  }

  @Test
  void aChangedPropertyIsCaught() throws JMSException {
    Message message = text.create(session, STAMP);
    message.setStringProperty("region", "elsewhere");
    assertThatThrownBy(() -> text.check(message)).hasMessageContaining("corrupt property");
  }

  private byte[] body() throws JMSException {
    BytesMessage message = (BytesMessage) bytes.create(session, STAMP);
    message.reset();
    byte[] body = new byte[(int) message.getBodyLength()];
    message.readBytes(body);
    return body;
  }

  private static Message received(byte[] body) throws JMSException {
    BytesMessage message = session.createBytesMessage();
    message.writeBytes(body);
    message.reset();
    return message;
  }
}
