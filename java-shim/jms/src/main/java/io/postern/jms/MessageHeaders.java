package io.postern.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The header fields of a message. A received message keeps its delivery, and reads each header from
 * there until it is set.
 */
abstract class MessageHeaders implements Message {
  // One bit for each header. The last four are in the order in which the head holds them.
  private static final int MESSAGE_ID = 1;
  private static final int TIMESTAMP = 1 << 1;
  private static final int EXPIRATION = 1 << 2;
  private static final int DELIVERY_TIME = 1 << 3;
  private static final int DELIVERY_MODE = 1 << 4;
  private static final int PRIORITY = 1 << 5;
  private static final int REDELIVERED = 1 << 6;
  private static final int DESTINATION = 1 << 7;
  private static final int REPLY_TO = 1 << 8;
  private static final int CORRELATION_ID = 1 << 9;
  private static final int TYPE = 1 << 10;
  private static final int AFTER_HEADERS = 1 << 11;
  private static final int ALL = AFTER_HEADERS - 1;

  final Origin origin;

  /** Never changed, and empty unless the message was received. */
  final byte[] delivery;

  /** The offset of the message in its delivery. */
  final int head;

  /** The headers that are read from the delivery, not from the fields below. */
  private int inPlace;

  /** Whether the id is the two numbers, of which {@link #messageId} is then only a cache. */
  private boolean numericId;

  private long idHigh;
  private long idLow;
  private @Nullable String messageId;
  private long timestampMs;
  private long expirationMs;
  private long deliveryTimeMs;
  private int deliveryMode = DEFAULT_DELIVERY_MODE;
  private int priority = DEFAULT_PRIORITY;
  private boolean redelivered;
  private @Nullable Destination destination;
  private @Nullable Destination replyTo;
  private @Nullable Object correlationId;
  private @Nullable String type;

  MessageHeaders() {
    origin = Origin.APPLICATION;
    delivery = Format.NO_BYTES;
    head = 0;
  }

  MessageHeaders(Origin origin, byte[] delivery) {
    this.origin = origin;
    this.delivery = delivery;
    head = Decoder.intAt(delivery, Format.MESSAGE_OFFSET_AT);
    inPlace = ALL;
  }

  /** Tests a flag of the message as it was received. */
  final boolean hasFlag(int flag) {
    return (delivery[head + Format.FLAGS_AT] & flag) != 0;
  }

  final int deliveryCount() {
    return Decoder.intAt(delivery, Format.DELIVERY_COUNT_AT);
  }

  /** Returns the offset in the delivery where the body starts. */
  final int headEnd() {
    return head + Decoder.intAt(delivery, head + Format.HEAD_LENGTH_AT);
  }

  /** Returns a decoder of the properties that the sender set. */
  final Decoder sentProperties() throws JMSException {
    return decoderAt(AFTER_HEADERS);
  }

  private Decoder decoderAt(int header) throws JMSException {
    Decoder in = new Decoder(delivery, head + Format.DESTINATION_AT, headEnd());
    if (header > DESTINATION) {
      in.skipDestination();
    }
    if (header > REPLY_TO) {
      in.skipDestination();
    }
    if (header > CORRELATION_ID) {
      in.skipValue();
    }
    if (header > TYPE) {
      in.skipValue();
    }
    return in;
  }

  private boolean isInPlace(int header) {
    return (inPlace & header) != 0;
  }

  private long longAt(int offset) {
    return Decoder.longAt(delivery, head + offset);
  }

  /** Sets the id without formatting it, which most senders never need. */
  final void setNumericId(long high, long low) {
    setJMSMessageID(null);
    numericId = true;
    idHigh = high;
    idLow = low;
  }

  @Override
  public final @Nullable String getJMSMessageID() {
    if (messageId == null) {
      if (numericId) {
        messageId = MessageIds.text(idHigh, idLow);
      } else if (isInPlace(MESSAGE_ID) && !hasFlag(Format.ID_DISABLED)) {
        messageId = MessageIds.text(longAt(Format.ID_AT), longAt(Format.ID_AT + 8));
      }
    }
    return messageId;
  }

  @Override
  public final void setJMSMessageID(@Nullable String messageId) {
    inPlace &= ~MESSAGE_ID;
    numericId = false;
    this.messageId = messageId;
  }

  private long sentTimestampMs() {
    return hasFlag(Format.TIMESTAMP_DISABLED) ? 0 : longAt(Format.TIMESTAMP_AT);
  }

  private int sentDeliveryMode() {
    return hasFlag(Format.PERSISTENT) ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT;
  }

  @Override
  public final long getJMSTimestamp() {
    return isInPlace(TIMESTAMP) ? sentTimestampMs() : timestampMs;
  }

  @Override
  public final void setJMSTimestamp(long timestampMs) {
    inPlace &= ~TIMESTAMP;
    this.timestampMs = timestampMs;
  }

  @Override
  public final long getJMSExpiration() {
    return isInPlace(EXPIRATION) ? longAt(Format.EXPIRATION_AT) : expirationMs;
  }

  @Override
  public final void setJMSExpiration(long expirationMs) {
    inPlace &= ~EXPIRATION;
    this.expirationMs = expirationMs;
  }

  @Override
  public final long getJMSDeliveryTime() {
    return isInPlace(DELIVERY_TIME) ? longAt(Format.DELIVERY_TIME_AT) : deliveryTimeMs;
  }

  @Override
  public final void setJMSDeliveryTime(long deliveryTimeMs) {
    inPlace &= ~DELIVERY_TIME;
    this.deliveryTimeMs = deliveryTimeMs;
  }

  @Override
  public final int getJMSDeliveryMode() {
    return isInPlace(DELIVERY_MODE) ? sentDeliveryMode() : deliveryMode;
  }

  @Override
  public final void setJMSDeliveryMode(int deliveryMode) {
    inPlace &= ~DELIVERY_MODE;
    this.deliveryMode = deliveryMode;
  }

  @Override
  public final int getJMSPriority() {
    return isInPlace(PRIORITY) ? delivery[head + Format.PRIORITY_AT] : priority;
  }

  @Override
  public final void setJMSPriority(int priority) {
    inPlace &= ~PRIORITY;
    this.priority = priority;
  }

  @Override
  public final boolean getJMSRedelivered() {
    return isInPlace(REDELIVERED) ? deliveryCount() > 1 : redelivered;
  }

  @Override
  public final void setJMSRedelivered(boolean redelivered) {
    inPlace &= ~REDELIVERED;
    this.redelivered = redelivered;
  }

  @Override
  public final @Nullable Destination getJMSDestination() throws JMSException {
    return isInPlace(DESTINATION)
        ? decoderAt(DESTINATION).getDestination(origin.connection)
        : destination;
  }

  @Override
  public final void setJMSDestination(@Nullable Destination destination) {
    inPlace &= ~DESTINATION;
    this.destination = destination;
  }

  @Override
  public final @Nullable Destination getJMSReplyTo() throws JMSException {
    return isInPlace(REPLY_TO) ? decoderAt(REPLY_TO).getDestination(origin.connection) : replyTo;
  }

  @Override
  public final void setJMSReplyTo(@Nullable Destination replyTo) {
    inPlace &= ~REPLY_TO;
    this.replyTo = replyTo;
  }

  @Override
  public final @Nullable String getJMSType() throws JMSException {
    return isInPlace(TYPE) ? Values.toText(decoderAt(TYPE).getValue()) : type;
  }

  @Override
  public final void setJMSType(@Nullable String type) {
    inPlace &= ~TYPE;
    this.type = type;
  }

  /** Returns the correlation id as it was set: null, a string or bytes. */
  final @Nullable Object correlationId() throws JMSException {
    return isInPlace(CORRELATION_ID) ? decoderAt(CORRELATION_ID).getValue() : correlationId;
  }

  static @Nullable String correlationText(@Nullable Object id) {
    return id instanceof byte[] ? new String((byte[]) id, UTF_8) : Objects.toString(id, null);
  }

  static byte @Nullable [] correlationBytes(@Nullable Object id) throws JMSException {
    if (id instanceof String) {
      Encoder out = new Encoder();
      out.putText((String) id);
      return out.toByteArray();
    }
    return Values.toBytes(Values.copyOf(id));
  }

  @Override
  public final @Nullable String getJMSCorrelationID() throws JMSException {
    return correlationText(correlationId());
  }

  @Override
  public final void setJMSCorrelationID(@Nullable String correlationId) {
    inPlace &= ~CORRELATION_ID;
    this.correlationId = correlationId;
  }

  @Override
  public final byte @Nullable [] getJMSCorrelationIDAsBytes() throws JMSException {
    return correlationBytes(correlationId());
  }

  @Override
  public final void setJMSCorrelationIDAsBytes(byte @Nullable [] correlationId) {
    inPlace &= ~CORRELATION_ID;
    this.correlationId = Values.copyOf(correlationId);
  }
}
