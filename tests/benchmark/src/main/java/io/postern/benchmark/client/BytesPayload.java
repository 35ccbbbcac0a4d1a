package io.postern.benchmark.client;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.SplittableRandom;

/** The stamp, then random bytes. An instance serves one thread at a time. */
final class BytesPayload implements Payload {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final int size;
  private final byte[][] pool;
  private final byte[] received;

  private BytesPayload(int size, int poolSize) {
    this.size = size;
    pool = new byte[poolSize][size];
    SplittableRandom random = new SplittableRandom(size);
    for (byte[] body : pool) {
      random.nextBytes(body);
    }
    // One spare byte shows a body that is too long.
    received = new byte[size + 1];
  }

  static Payload kibibyte() {
    return new BytesPayload(1 << 10, 128);
  }

  static Payload mebibyte() {
    return new BytesPayload(1 << 20, 4);
  }

  @Override
  public Message create(Session session, long stamp) throws JMSException {
    byte[] body = bodyOf(stamp);
    LONGS.set(body, 0, stamp);
    BytesMessage message = session.createBytesMessage();
    message.writeBytes(body);
    return message;
  }

  @Override
  public long check(Message message) throws JMSException {
    int length = ((BytesMessage) message).readBytes(received);
    if (length != size) {
      throw new CheckFailure("a body of " + size + " bytes read as " + length);
    }
    long stamp = (long) LONGS.get(received, 0);
    if (!Arrays.equals(received, Long.BYTES, size, bodyOf(stamp), Long.BYTES, size)) {
      throw new CheckFailure(stamp, "has a corrupt body");
    }
    return stamp;
  }

  private byte[] bodyOf(long stamp) {
    // The pool's size is a power of two.
    return pool[(int) (Stamp.sequence(stamp) + Stamp.producer(stamp)) & (pool.length - 1)];
  }
}
