package io.postern.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.BytesMessage;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.Arrays;
import java.util.SplittableRandom;

/** A body that is made and checked from its seed, a piece at a time. */
record Payload(int seed, int bytes) {
  private static final int PIECE_BYTES = 64 << 10;

  BytesMessage in(Session session) throws JMSException {
    BytesMessage message = session.createBytesMessage();
    for (int at = 0; at < bytes; at += PIECE_BYTES) {
      message.writeBytes(pieceAt(at));
    }
    return message;
  }

  void send(Session session, Destination destination, int deliveryMode) throws JMSException {
    try (MessageProducer producer = session.createProducer(destination)) {
      producer.send(in(session), deliveryMode, Message.DEFAULT_PRIORITY, 0);
    }
  }

  void assertIsBodyOf(Message received) throws JMSException {
    BytesMessage message = (BytesMessage) received;
    assertThat(message.getBodyLength()).isEqualTo(bytes);
    for (int at = 0; at < bytes; at += PIECE_BYTES) {
      byte[] expected = pieceAt(at);
      byte[] actual = new byte[expected.length];
      message.readBytes(actual);
      assertThat(Arrays.mismatch(actual, expected))
          .as("the first wrong byte after %d of %s", at, this)
          .isEqualTo(-1);
    }
  }

  /** Its second half is zeros, so that compression has something to gain. */
  private byte[] pieceAt(int at) {
    int length = Math.min(PIECE_BYTES, bytes - at);
    byte[] noise = new byte[(length + 1) / 2];
    new SplittableRandom((long) seed << 32 | at).nextBytes(noise);
    return Arrays.copyOf(noise, length);
  }
}
