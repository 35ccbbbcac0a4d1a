package io.postern.jms;

import jakarta.jms.JMSException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A growing array that the parts of the message format are written to. */
final class Encoder {
  private static final int MIN_CAPACITY = 64;
  private static final int MAX_CAPACITY = Integer.MAX_VALUE - 8;

  /** Up to this length a plain loop is quicker than setting up a charset encoder. */
  private static final int SHORT_CHARS = 48;

  private byte[] bytes = Format.NO_BYTES;
  private int length;
  private @Nullable Utf8 utf8;

  /** Returns the array in use, which is replaced when it grows. */
  byte[] array() {
    return bytes;
  }

  int length() {
    return length;
  }

  void setLength(int length) {
    this.length = length;
  }

  byte[] toByteArray() {
    return Arrays.copyOf(bytes, length);
  }

  void reserve(int count) {
    if (count > bytes.length - length) {
      bytes = Arrays.copyOf(bytes, grownCapacity(bytes.length, Math.addExact(length, count)));
    }
  }

  /** Doubles up to the longest array. Growing by less would copy the array on every write. */
  static int grownCapacity(int capacity, int needed) {
    int doubled = (int) Math.min(2L * capacity, MAX_CAPACITY);
    return Math.max(needed, Math.max(doubled, MIN_CAPACITY));
  }

  void putByte(int value) {
    reserve(1);
    bytes[length++] = (byte) value;
  }

  void putShort(int value) {
    putByte(value >> 8);
    putByte(value);
  }

  void putInt(int value) {
    reserve(4);
    setInt(length, value);
    length += 4;
  }

  void putLong(long value) {
    reserve(8);
    setInt(length, (int) (value >> 32));
    setInt(length + 4, (int) value);
    length += 8;
  }

  void setInt(int at, int value) {
    byte[] array = bytes;
    array[at] = (byte) (value >> 24);
    array[at + 1] = (byte) (value >> 16);
    array[at + 2] = (byte) (value >> 8);
    array[at + 3] = (byte) value;
  }

  static void checkRange(byte[] array, int offset, int count) {
    if (offset < 0 || count < 0 || count > array.length - offset) {
      throw new IndexOutOfBoundsException(
          count + " bytes at offset " + offset + " of an array of " + array.length);
    }
  }

  /** Returns a copy of exactly that range, where {@code Arrays.copyOfRange} would pad it. */
  static byte[] copyOf(byte[] array, int offset, int count) {
    checkRange(array, offset, count);
    return Arrays.copyOfRange(array, offset, offset + count);
  }

  void putBytes(byte[] source) {
    putBytes(source, 0, source.length);
  }

  void putBytes(byte[] source, int offset, int count) {
    if (bytes.length == 0) {
      // Most bodies are written once: this array is of their size, and is never zeroed.
      bytes = copyOf(source, offset, count);
    } else {
      reserve(count);
      System.arraycopy(source, offset, bytes, length, count);
    }
    length += count;
  }

  /** Writes UTF-8 with no length in front. */
  void putText(String text) throws JMSException {
    if (text.length() > SHORT_CHARS || !putIfAscii(text)) {
      if (utf8 == null) {
        utf8 = new Utf8();
      }
      utf8.append(text, this);
    }
  }

  private boolean putIfAscii(String text) {
    int count = text.length();
    reserve(count);
    byte[] array = bytes;
    int start = length;
    int seen = 0;
    for (int i = 0; i < count; i++) {
      char c = text.charAt(i);
      seen |= c;
      array[start + i] = (byte) c;
    }
    if (seen >= 0x80) {
      return false;
    }
    length = start + count;
    return true;
  }

  void putString(String text) throws JMSException {
    int lengthAt = length;
    putInt(0);
    putText(text);
    setInt(lengthAt, length - lengthAt - 4);
  }

  /** Writes a tag and its data. */
  void putValue(@Nullable Object value) throws JMSException {
    if (value == null) {
      putByte(Format.NULL);
    } else if (value instanceof String) {
      putByte(Format.STRING);
      putString((String) value);
    } else if (value instanceof Integer) {
      putByte(Format.INT);
      putInt((Integer) value);
    } else if (value instanceof Long) {
      putByte(Format.LONG);
      putLong((Long) value);
    } else if (value instanceof Boolean) {
      putByte(Format.BOOLEAN);
      putByte((Boolean) value ? 1 : 0);
    } else if (value instanceof Double) {
      putByte(Format.DOUBLE);
      putLong(Double.doubleToRawLongBits((Double) value));
    } else if (value instanceof Float) {
      putByte(Format.FLOAT);
      putInt(Float.floatToRawIntBits((Float) value));
    } else if (value instanceof Short) {
      putByte(Format.SHORT);
      putShort((Short) value);
    } else if (value instanceof Byte) {
      putByte(Format.BYTE);
      putByte((Byte) value);
    } else if (value instanceof Character) {
      putByte(Format.CHAR);
      putShort((Character) value);
    } else if (value instanceof byte[]) {
      putByte(Format.BYTES);
      putInt(((byte[]) value).length);
      putBytes((byte[]) value);
    } else {
      throw Values.notForBody(value);
    }
  }
}
