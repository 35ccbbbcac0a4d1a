package io.postern.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.JMSException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import org.jspecify.annotations.Nullable;

/** Encodes strings strictly, where {@code String.getBytes} would put a '?', and with no garbage. */
final class Utf8 {
  private static final int CHUNK_CHARS = 2048;
  private static final int MAX_BYTES_PER_CHAR = 3;

  private final CharsetEncoder encoder = UTF_8.newEncoder();
  private CharBuffer chars = CharBuffer.allocate(0);
  private ByteBuffer bytes = ByteBuffer.allocate(0);

  /** Says why a string has no UTF-8 form, as the rest of a sentence about it, or returns null. */
  static @Nullable String fault(@Nullable String text) {
    for (int i = 0; text != null && i < text.length(); ) {
      int point = text.codePointAt(i);
      if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE) {
        return "has an unpaired surrogate at index " + i + ", which UTF-8 cannot carry";
      }
      i += Character.charCount(point);
    }
    return null;
  }

  void append(String text, Encoder out) throws JMSException {
    if (chars.capacity() < Math.min(text.length(), CHUNK_CHARS)) {
      chars = CharBuffer.allocate(2 * Math.min(text.length(), CHUNK_CHARS / 2));
    }
    for (int from = 0; from < text.length(); ) {
      int count = Math.min(text.length() - from, CHUNK_CHARS);
      if (count == CHUNK_CHARS && Character.isHighSurrogate(text.charAt(from + count - 1))) {
        count--;
      }
      text.getChars(from, from + count, chars.array(), 0);
      chars.clear().limit(count);
      out.reserve(MAX_BYTES_PER_CHAR * count);
      if (bytes.array() != out.array()) {
        bytes = ByteBuffer.wrap(out.array());
      }
      bytes.position(out.length());
      if (encoder.reset().encode(chars, bytes, true).isError()) {
        throw Errors.format("a string in the message " + fault(text));
      }
      out.setLength(bytes.position());
      from += count;
    }
  }
}
