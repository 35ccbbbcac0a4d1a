package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.StreamMessage;
import org.jspecify.annotations.Nullable;

/** A message whose body is a sequence of typed fields. */
final class PosternStreamMessage extends SequentialMessage implements StreamMessage {
  private static final int BETWEEN_FIELDS = -1;

  /** How much is left of the field that {@link #readBytes} is in. */
  private int unreadBytes = BETWEEN_FIELDS;

  /** The end of the field that {@link #peek} read last. */
  private int fieldEnd;

  PosternStreamMessage() {}

  PosternStreamMessage(Origin origin, byte[] delivery) {
    super(origin, delivery);
  }

  @Override
  byte bodyKind() {
    return Format.STREAM_BODY;
  }

  @Override
  @Nullable Object bodyAs(Class<?> type) throws JMSException {
    throw Errors.format("the body of a StreamMessage can only be read field by field");
  }

  @Override
  public void reset() {
    super.reset();
    unreadBytes = BETWEEN_FIELDS;
  }

  /** Reads the next field but stays in front of it, so that a failed conversion moves nothing. */
  private @Nullable Object peek() throws JMSException {
    checkReadable(1);
    if (unreadBytes > 0) {
      throw Errors.format(
          "readBytes has yet to read " + unreadBytes + " bytes of the current field");
    }
    Decoder in = new Decoder(body, position, bodyEnd);
    Object value = in.getValue();
    fieldEnd = in.position();
    return value;
  }

  /** Moves past the field that was peeked at. */
  private void advance() {
    position = fieldEnd;
    unreadBytes = BETWEEN_FIELDS;
  }

  private <T> T take(T converted) {
    advance();
    return converted;
  }

  @Override
  public int readBytes(byte[] value) throws JMSException {
    checkReadable(0);
    if (unreadBytes == 0) {
      unreadBytes = BETWEEN_FIELDS;
      return -1;
    }
    if (unreadBytes == BETWEEN_FIELDS) {
      byte[] field = Values.toBytes(peek());
      advance();
      if (field == null || field.length == 0) {
        return field == null ? -1 : 0;
      }
      unreadBytes = field.length;
      position -= field.length;
    }
    int count = Math.min(unreadBytes, value.length);
    System.arraycopy(body, position, value, 0, count);
    position += count;
    unreadBytes = count < value.length ? BETWEEN_FIELDS : unreadBytes - count;
    return count;
  }

  @Override
  public @Nullable Object readObject() throws JMSException {
    Object value = peek();
    advance();
    return value;
  }

  @Override
  public void writeObject(@Nullable Object value) throws JMSException {
    Encoder out = writer();
    int length = out.length();
    try {
      out.putValue(value);
    } catch (JMSException e) {
      out.setLength(length);
      throw e;
    }
  }

  @Override
  public void writeBytes(byte @Nullable [] value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeBytes(byte[] value, int offset, int length) throws JMSException {
    writeObject(Encoder.copyOf(value, offset, length));
  }

  @Override
  public boolean readBoolean() throws JMSException {
    return take(Values.toBoolean(peek()));
  }

  @Override
  public void writeBoolean(boolean value) throws JMSException {
    writeObject(value);
  }

  @Override
  public byte readByte() throws JMSException {
    return take(Values.toByte(peek()));
  }

  @Override
  public void writeByte(byte value) throws JMSException {
    writeObject(value);
  }

  @Override
  public short readShort() throws JMSException {
    return take(Values.toShort(peek()));
  }

  @Override
  public void writeShort(short value) throws JMSException {
    writeObject(value);
  }

  @Override
  public int readInt() throws JMSException {
    return take(Values.toInt(peek()));
  }

  @Override
  public void writeInt(int value) throws JMSException {
    writeObject(value);
  }

  @Override
  public long readLong() throws JMSException {
    return take(Values.toLong(peek()));
  }

  @Override
  public void writeLong(long value) throws JMSException {
    writeObject(value);
  }

  @Override
  public float readFloat() throws JMSException {
    return take(Values.toFloat(peek()));
  }

  @Override
  public void writeFloat(float value) throws JMSException {
    writeObject(value);
  }

  @Override
  public double readDouble() throws JMSException {
    return take(Values.toDouble(peek()));
  }

  @Override
  public void writeDouble(double value) throws JMSException {
    writeObject(value);
  }

  @Override
  public char readChar() throws JMSException {
    return take(Values.toChar(peek()));
  }

  @Override
  public void writeChar(char value) throws JMSException {
    writeObject(value);
  }

  @Override
  public @Nullable String readString() throws JMSException {
    String text = Values.toText(peek());
    advance();
    return text;
  }

  @Override
  public void writeString(@Nullable String value) throws JMSException {
    writeObject(value);
  }
}
