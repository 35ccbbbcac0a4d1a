package io.postern.jms;

import jakarta.jms.JMSException;
import java.util.Arrays;

/** Remembers the encoded form of the property names that a sender keeps using. */
final class PropertyNames {
  private static final int SLOTS = 64;
  private static final int MAX_CACHED_CHARS = 256;

  private final String[] names = new String[SLOTS];
  private final byte[][] encoded = new byte[SLOTS][];

  /**
   * Writes a name, unless only a broker may set it. Frameworks copy all the properties of a
   * received message to the next one, where those would be false.
   *
   * @return whether the name was written
   */
  boolean put(String name, Encoder out) throws JMSException {
    int slot = name.hashCode() & (SLOTS - 1);
    if (name.equals(names[slot])) {
      out.putBytes(encoded[slot]);
      return true;
    }
    if (isSetByBroker(name)) {
      return false;
    }
    int start = out.length();
    out.putString(name);
    // The first name keeps its slot: two that took turns in it would each allocate on every send.
    if (names[slot] == null && name.length() <= MAX_CACHED_CHARS) {
      names[slot] = name;
      encoded[slot] = Arrays.copyOfRange(out.array(), start, out.length());
    }
    return true;
  }

  private static boolean isSetByBroker(String name) {
    switch (name) {
      case MessageProperties.DELIVERY_COUNT:
      case "JMS_Postern_SourceNode":
      case "JMS_Postern_DeadReason":
      case "JMS_Postern_OriginalQueue":
        return true;
      default:
        return false;
    }
  }
}
