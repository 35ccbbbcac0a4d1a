package io.postern.jms;

import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;

/**
 * Encodes one message after another into a buffer that it keeps, and sets the headers that a send
 * sets. For one thread at a time.
 */
final class MessageWriter {
  private static final int MAX_KEPT_BYTES = 256 << 10;

  private final MessageIds ids = new MessageIds();
  private final PropertyNames names = new PropertyNames();
  private Encoder out = new Encoder();

  // Where the message that was written last lies, until clear is called.
  int headLength;
  byte[] body = Format.NO_BYTES;
  int bodyOffset;
  int bodyLength;

  byte[] head() {
    return out.array();
  }

  void write(
      PosternMessage message, PosternDestination destination, SendOptions options, long nowMs)
      throws JMSException {
    long idLow = ids.nextLow();
    long expirationMs = options.timeToLiveMs() == 0 ? 0 : after(nowMs, options.timeToLiveMs());
    long deliveryTimeMs = after(nowMs, options.deliveryDelayMs());

    Encoder out = this.out;
    out.setLength(0);
    out.putInt(
        (Format.VERSION << 24)
            | (message.bodyKind() << 16)
            | (flags(message, options) << 8)
            | options.priority());
    out.putInt(0);
    out.putLong(ids.high());
    out.putLong(idLow);
    out.putLong(nowMs);
    out.putLong(expirationMs);
    out.putLong(deliveryTimeMs);
    out.putBytes(destination.encoded());
    Destination replyTo = message.getJMSReplyTo();
    if (replyTo == null) {
      out.putByte(Format.NO_DESTINATION);
    } else {
      out.putBytes(PosternDestination.of(replyTo).encoded());
    }
    out.putValue(message.correlationId());
    out.putValue(message.getJMSType());
    message.putProperties(names, out);
    headLength = out.length();
    out.setInt(Format.HEAD_LENGTH_AT, headLength);

    if (message.appendBody(out)) {
      body = out.array();
      bodyOffset = headLength;
      bodyLength = out.length() - headLength;
    } else {
      body = message.body;
      bodyOffset = message.bodyStart;
      bodyLength = message.bodyEnd - message.bodyStart;
    }

    if (options.disableMessageId) {
      message.setJMSMessageID(null);
    } else {
      message.setNumericId(ids.high(), idLow);
    }
    message.setJMSTimestamp(options.disableTimestamp ? 0 : nowMs);
    message.setJMSExpiration(expirationMs);
    message.setJMSDeliveryTime(deliveryTimeMs);
    message.setJMSDeliveryMode(options.deliveryMode());
    message.setJMSPriority(options.priority());
    message.setJMSDestination(destination);
  }

  /** Lets go of the last message, and of a buffer that it made large. */
  void clear() {
    body = Format.NO_BYTES;
    if (out.array().length > MAX_KEPT_BYTES) {
      out = new Encoder();
    }
  }

  private static int flags(PosternMessage message, SendOptions options) {
    return (options.deliveryMode() == DeliveryMode.PERSISTENT ? Format.PERSISTENT : 0)
        | (options.disableMessageId ? Format.ID_DISABLED : 0)
        | (options.disableTimestamp ? Format.TIMESTAMP_DISABLED : 0)
        | (message.hasNullBody() ? Format.NULL_BODY : 0);
  }

  private static long after(long nowMs, long durationMs) {
    return durationMs > Long.MAX_VALUE - nowMs ? Long.MAX_VALUE : nowMs + durationMs;
  }
}
