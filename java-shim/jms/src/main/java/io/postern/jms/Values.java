package io.postern.jms;

import jakarta.jms.JMSException;
import org.jspecify.annotations.Nullable;

/**
 * The types that properties, map entries and stream fields may have, and the conversions between
 * them. Null converts as the type's {@code valueOf(String)} would convert it.
 */
final class Values {
  private Values() {}

  static void checkName(@Nullable String name) {
    if (name == null || name.isEmpty()) {
      throw new IllegalArgumentException(
          "a property or map entry needs a name, but it is " + (name == null ? "null" : "empty"));
    }
  }

  static void checkProperty(String name, @Nullable Object value) throws JMSException {
    checkName(name);
    if (value != null && !isPropertyType(value)) {
      throw Errors.format(
          "property '"
              + name
              + "' cannot be a "
              + value.getClass().getTypeName()
              + ": it takes a Boolean, Byte, Short, Integer, Long, Float, Double or String");
    }
  }

  static void checkForBody(@Nullable Object value) throws JMSException {
    if (value != null
        && !isPropertyType(value)
        && !(value instanceof Character || value instanceof byte[])) {
      throw notForBody(value);
    }
  }

  static JMSException notForBody(Object value) {
    return Errors.format(
        "the body cannot hold a "
            + value.getClass().getTypeName()
            + ": it takes boxed primitives, String and byte[]");
  }

  private static boolean isPropertyType(Object value) {
    return value instanceof String
        || value instanceof Boolean
        || value instanceof Long
        || value instanceof Double
        || value instanceof Float
        || fitsInt(value);
  }

  private static boolean fitsInt(Object value) {
    return value instanceof Integer || value instanceof Short || value instanceof Byte;
  }

  /** Returns a value that shares nothing that can change with the given one. */
  static @Nullable Object copyOf(@Nullable Object value) {
    return value instanceof byte[] ? ((byte[]) value).clone() : value;
  }

  static boolean toBoolean(@Nullable Object value) throws JMSException {
    return value instanceof Boolean
        ? (Boolean) value
        : value != null && Boolean.parseBoolean(text(value, "boolean"));
  }

  static byte toByte(@Nullable Object value) throws JMSException {
    return value instanceof Byte ? (Byte) value : Byte.parseByte(digits(value, "byte"));
  }

  static short toShort(@Nullable Object value) throws JMSException {
    return value instanceof Short || value instanceof Byte
        ? ((Number) value).shortValue()
        : Short.parseShort(digits(value, "short"));
  }

  static int toInt(@Nullable Object value) throws JMSException {
    return value != null && fitsInt(value)
        ? ((Number) value).intValue()
        : Integer.parseInt(digits(value, "int"));
  }

  static long toLong(@Nullable Object value) throws JMSException {
    return value != null && (value instanceof Long || fitsInt(value))
        ? ((Number) value).longValue()
        : Long.parseLong(digits(value, "long"));
  }

  static float toFloat(@Nullable Object value) throws JMSException {
    return value instanceof Float ? (Float) value : Float.parseFloat(text(value, "float"));
  }

  static double toDouble(@Nullable Object value) throws JMSException {
    return value instanceof Double || value instanceof Float
        ? ((Number) value).doubleValue()
        : Double.parseDouble(text(value, "double"));
  }

  static char toChar(@Nullable Object value) throws JMSException {
    if (value == null) {
      throw new NullPointerException(absent("char"));
    }
    if (value instanceof Character) {
      return (Character) value;
    }
    throw cannotRead(value, "char");
  }

  static @Nullable String toText(@Nullable Object value) throws JMSException {
    if (value instanceof byte[]) {
      throw cannotRead(value, "String");
    }
    return value == null ? null : value.toString();
  }

  static byte @Nullable [] toBytes(@Nullable Object value) throws JMSException {
    if (value == null || value instanceof byte[]) {
      return (byte[]) value;
    }
    throw cannotRead(value, "byte[]");
  }

  private static String digits(@Nullable Object value, String type) throws JMSException {
    if (value == null) {
      throw new NumberFormatException(absent(type));
    }
    return text(value, type);
  }

  private static String text(@Nullable Object value, String type) throws JMSException {
    if (value == null) {
      throw new NullPointerException(absent(type));
    }
    if (value instanceof String) {
      return (String) value;
    }
    throw cannotRead(value, type);
  }

  private static String absent(String type) {
    return "a missing or null value cannot be read as " + type;
  }

  private static JMSException cannotRead(Object value, String type) {
    return Errors.format(
        "a value of type " + value.getClass().getSimpleName() + " cannot be read as " + type);
  }
}
