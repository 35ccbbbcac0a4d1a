package io.postern.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads the parts of the message format in place. The broker never looks at a body, so every length
 * is checked.
 */
final class Decoder {
  private final byte[] bytes;
  private final int end;
  private int position;

  Decoder(byte[] bytes) {
    this(bytes, 0, bytes.length);
  }

  Decoder(byte[] bytes, int position, int end) {
    this.bytes = bytes;
    this.position = position;
    this.end = end;
  }

  static short shortAt(byte[] bytes, int at) {
    return (short) ((bytes[at] << 8) | (bytes[at + 1] & 0xff));
  }

  static int intAt(byte[] bytes, int at) {
    return (bytes[at] << 24)
        | ((bytes[at + 1] & 0xff) << 16)
        | ((bytes[at + 2] & 0xff) << 8)
        | (bytes[at + 3] & 0xff);
  }

  static long longAt(byte[] bytes, int at) {
    return ((long) intAt(bytes, at) << 32) | (intAt(bytes, at + 4) & 0xffffffffL);
  }

  int position() {
    return position;
  }

  boolean hasMore() {
    return position < end;
  }

  /** Moves past some bytes, and returns where they start. */
  int skip(int count) throws JMSException {
    if (count < 0 || count > end - position) {
      throw Errors.format("the message is malformed: a field runs past its end");
    }
    position += count;
    return position - count;
  }

  byte getByte() throws JMSException {
    return bytes[skip(1)];
  }

  int getInt() throws JMSException {
    return intAt(bytes, skip(4));
  }

  long getLong() throws JMSException {
    return longAt(bytes, skip(8));
  }

  byte[] getBytes() throws JMSException {
    int count = getInt();
    return Encoder.copyOf(bytes, skip(count), count);
  }

  String getString() throws JMSException {
    int count = getInt();
    return new String(bytes, skip(count), count, UTF_8);
  }

  @Nullable Destination getDestination(@Nullable PosternConnection connection) throws JMSException {
    byte kind = getByte();
    return kind == Format.NO_DESTINATION
        ? null
        : PosternDestination.of(kind, getString(), connection);
  }

  void skipDestination() throws JMSException {
    if (getByte() != Format.NO_DESTINATION) {
      skip(getInt());
    }
  }

  @Nullable Object getValue() throws JMSException {
    byte tag = getByte();
    switch (tag) {
      case Format.NULL:
        return null;
      case Format.BOOLEAN:
        return getByte() != 0;
      case Format.BYTE:
        return getByte();
      case Format.SHORT:
        return shortAt(bytes, skip(2));
      case Format.INT:
        return getInt();
      case Format.LONG:
        return getLong();
      case Format.FLOAT:
        return Float.intBitsToFloat(getInt());
      case Format.DOUBLE:
        return Double.longBitsToDouble(getLong());
      case Format.STRING:
        return getString();
      case Format.BYTES:
        return getBytes();
      case Format.CHAR:
        return (char) shortAt(bytes, skip(2));
      default:
        throw unknownTag(tag);
    }
  }

  void skipValue() throws JMSException {
    skip(getValueLength());
  }

  private int getValueLength() throws JMSException {
    byte tag = getByte();
    switch (tag) {
      case Format.NULL:
        return 0;
      case Format.BOOLEAN:
      case Format.BYTE:
        return 1;
      case Format.SHORT:
      case Format.CHAR:
        return 2;
      case Format.INT:
      case Format.FLOAT:
        return 4;
      case Format.LONG:
      case Format.DOUBLE:
        return 8;
      case Format.STRING:
      case Format.BYTES:
        return getInt();
      default:
        throw unknownTag(tag);
    }
  }

  private static JMSException unknownTag(byte tag) {
    return Errors.format("the message is malformed: a value has the unknown tag " + tag);
  }

  /**
   * Moves through names and values, and stops in front of the value of this name if it is there.
   */
  boolean find(String name) throws JMSException {
    while (hasMore()) {
      int count = getInt();
      if (isNameAt(skip(count), count, name)) {
        return true;
      }
      skipValue();
    }
    return false;
  }

  private boolean isNameAt(int at, int count, String name) {
    if (count < name.length()) {
      return false;
    }
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      if (c >= 0x80) {
        return name.equals(new String(bytes, at, count, UTF_8));
      }
      if (bytes[at + i] != c) {
        return false;
      }
    }
    return count == name.length();
  }

  /** Reads names and values to the end. A name that the target already has keeps its value. */
  void getAll(NamedValues target, String... except) throws JMSException {
    while (hasMore()) {
      String name = getString();
      if (target.contains(name) || Arrays.asList(except).contains(name)) {
        skipValue();
      } else {
        target.put(name, getValue());
      }
    }
  }
}
