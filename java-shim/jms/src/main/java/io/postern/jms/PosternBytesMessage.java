package io.postern.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A message whose body is plain bytes, laid out as {@link java.io.DataOutput} would. */
final class PosternBytesMessage extends SequentialMessage implements BytesMessage {
  PosternBytesMessage() {}

  PosternBytesMessage(Origin origin, byte[] delivery) {
    super(origin, delivery);
  }

  @Override
  byte bodyKind() {
    return Format.BYTES_BODY;
  }

  @Override
  @Nullable Object bodyAs(Class<?> type) throws JMSException {
    exposeWritten();
    if (bodyStart == bodyEnd) {
      return null;
    }
    checkAssignable(byte[].class, type);
    return Arrays.copyOfRange(body, bodyStart, bodyEnd);
  }

  @Override
  public <T> @Nullable T getBody(Class<T> type) throws JMSException {
    T bytes = super.getBody(type);
    reset();
    return bytes;
  }

  @Override
  public long getBodyLength() throws JMSException {
    checkReadable(0);
    return (long) bodyEnd - bodyStart;
  }

  /** Moves past some bytes, and returns where they start. */
  private int take(int count) throws JMSException {
    checkReadable(count);
    position += count;
    return position - count;
  }

  @Override
  public boolean readBoolean() throws JMSException {
    return readByte() != 0;
  }

  @Override
  public byte readByte() throws JMSException {
    return body[take(1)];
  }

  @Override
  public int readUnsignedByte() throws JMSException {
    return readByte() & 0xff;
  }

  @Override
  public short readShort() throws JMSException {
    return Decoder.shortAt(body, take(2));
  }

  @Override
  public int readUnsignedShort() throws JMSException {
    return readShort() & 0xffff;
  }

  @Override
  public char readChar() throws JMSException {
    return (char) readShort();
  }

  @Override
  public int readInt() throws JMSException {
    return Decoder.intAt(body, take(4));
  }

  @Override
  public long readLong() throws JMSException {
    return Decoder.longAt(body, take(8));
  }

  @Override
  public float readFloat() throws JMSException {
    return Float.intBitsToFloat(readInt());
  }

  @Override
  public double readDouble() throws JMSException {
    return Double.longBitsToDouble(readLong());
  }

  @Override
  public String readUTF() throws JMSException {
    checkReadable(2);
    int count = 2 + (Decoder.shortAt(body, position) & 0xffff);
    checkReadable(count);
    try {
      String text = new DataInputStream(new ByteArrayInputStream(body, position, count)).readUTF();
      position += count;
      return text;
    } catch (IOException e) {
      throw Errors.format("the next bytes are not a string in modified UTF-8", e);
    }
  }

  @Override
  public int readBytes(byte[] value) throws JMSException {
    return readBytes(value, value.length);
  }

  @Override
  public int readBytes(byte[] value, int length) throws JMSException {
    checkReadable(0);
    Encoder.checkRange(value, 0, length);
    if (position == bodyEnd) {
      return -1;
    }
    int count = Math.min(length, bodyEnd - position);
    System.arraycopy(body, position, value, 0, count);
    position += count;
    return count;
  }

  @Override
  public void writeBoolean(boolean value) throws JMSException {
    writer().putByte(value ? 1 : 0);
  }

  @Override
  public void writeByte(byte value) throws JMSException {
    writer().putByte(value);
  }

  @Override
  public void writeShort(short value) throws JMSException {
    writer().putShort(value);
  }

  @Override
  public void writeChar(char value) throws JMSException {
    writer().putShort(value);
  }

  @Override
  public void writeInt(int value) throws JMSException {
    writer().putInt(value);
  }

  @Override
  public void writeLong(long value) throws JMSException {
    writer().putLong(value);
  }

  @Override
  public void writeFloat(float value) throws JMSException {
    writer().putInt(Float.floatToIntBits(value));
  }

  @Override
  public void writeDouble(double value) throws JMSException {
    writer().putLong(Double.doubleToLongBits(value));
  }

  @Override
  public void writeBytes(byte[] value) throws JMSException {
    writer().putBytes(value);
  }

  @Override
  public void writeBytes(byte[] value, int offset, int length) throws JMSException {
    Encoder out = writer();
    Encoder.checkRange(value, offset, length);
    out.putBytes(value, offset, length);
  }

  @Override
  public void writeUTF(String value) throws JMSException {
    Encoder out = writer();
    ByteArrayOutputStream encoded = new ByteArrayOutputStream();
    try {
      new DataOutputStream(encoded).writeUTF(value);
    } catch (IOException e) {
      // The cause quotes part of the string, so it is left out.
      throw Errors.format(
          "writeUTF takes at most 65535 bytes, too few for this string of "
              + value.length()
              + " characters");
    }
    out.putBytes(encoded.toByteArray());
  }

  @Override
  public void writeObject(Object value) throws JMSException {
    Objects.requireNonNull(value, "a BytesMessage cannot hold null");
    if (value instanceof byte[]) {
      writeBytes((byte[]) value);
    } else if (value instanceof String) {
      writeUTF((String) value);
    } else if (value instanceof Boolean) {
      writeBoolean((Boolean) value);
    } else if (value instanceof Byte) {
      writeByte((Byte) value);
    } else if (value instanceof Short) {
      writeShort((Short) value);
    } else if (value instanceof Character) {
      writeChar((Character) value);
    } else if (value instanceof Integer) {
      writeInt((Integer) value);
    } else if (value instanceof Long) {
      writeLong((Long) value);
    } else if (value instanceof Float) {
      writeFloat((Float) value);
    } else if (value instanceof Double) {
      writeDouble((Double) value);
    } else {
      throw Values.notForBody(value);
    }
  }
}
