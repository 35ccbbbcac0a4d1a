package io.postern.jms;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.SecureRandom;

/** A run of message ids: 128 random bits, counted up. For one thread at a time. */
final class MessageIds {
  private static final String HEX_DIGITS = "0123456789abcdef";

  private final long high;
  private long low;

  MessageIds() {
    byte[] seed = new byte[16];
    if (!readFromKernel(seed)) {
      Fallback.RANDOM.nextBytes(seed);
    }
    high = Decoder.longAt(seed, 0);
    low = Decoder.longAt(seed, 8);
  }

  /** Takes microseconds, where a JVM's first {@code SecureRandom} takes tens of milliseconds. */
  private static boolean readFromKernel(byte[] seed) {
    if (File.separatorChar != '/') {
      return false;
    }
    try (InputStream in = new FileInputStream("/dev/urandom")) {
      return in.read(seed) == seed.length;
    } catch (IOException | SecurityException e) {
      return false;
    }
  }

  long high() {
    return high;
  }

  long nextLow() {
    return low++;
  }

  static String text(long high, long low) {
    char[] text = new char[35];
    "ID:".getChars(0, 3, text, 0);
    for (int i = 0; i < 16; i++) {
      int shift = 60 - 4 * i;
      text[3 + i] = HEX_DIGITS.charAt((int) (high >>> shift) & 15);
      text[19 + i] = HEX_DIGITS.charAt((int) (low >>> shift) & 15);
    }
    return new String(text);
  }

  private static final class Fallback {
    static final SecureRandom RANDOM = new SecureRandom();
  }
}
