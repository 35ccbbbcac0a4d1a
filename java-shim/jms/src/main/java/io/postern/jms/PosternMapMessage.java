package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A message whose body is named values, which are decoded when the first is asked for. */
final class PosternMapMessage extends PosternMessage implements MapMessage {
  private @Nullable NamedValues entries;

  PosternMapMessage() {}

  PosternMapMessage(Origin origin, byte[] delivery) {
    super(origin, delivery);
  }

  private NamedValues entries() throws JMSException {
    if (entries == null) {
      NamedValues decoded = new NamedValues();
      new Decoder(body, bodyStart, bodyEnd).getAll(decoded);
      entries = decoded;
    }
    return entries;
  }

  @Override
  byte bodyKind() {
    return Format.MAP_BODY;
  }

  @Override
  boolean appendBody(Encoder out) throws JMSException {
    if (readOnly || entries == null) {
      return false;
    }
    for (int i = 0; i < entries.size(); i++) {
      out.putString(entries.name(i));
      out.putValue(entries.value(i));
    }
    return true;
  }

  @Override
  @Nullable Object bodyAs(Class<?> type) throws JMSException {
    NamedValues all = entries();
    if (all.size() == 0) {
      return null;
    }
    checkAssignable(Map.class, type);
    Map<String, @Nullable Object> copy = new LinkedHashMap<>();
    for (int i = 0; i < all.size(); i++) {
      copy.put(all.name(i), Values.copyOf(all.value(i)));
    }
    return copy;
  }

  @Override
  public void clearBody() {
    super.clearBody();
    entries = null;
  }

  @Override
  public Enumeration<String> getMapNames() throws JMSException {
    return entries().names();
  }

  @Override
  public boolean itemExists(String name) throws JMSException {
    return entries().contains(name);
  }

  @Override
  public @Nullable Object getObject(String name) throws JMSException {
    return Values.copyOf(entries().get(name));
  }

  @Override
  public void setObject(String name, @Nullable Object value) throws JMSException {
    Values.checkForBody(value);
    put(name, Values.copyOf(value));
  }

  private void put(String name, @Nullable Object value) throws JMSException {
    Values.checkName(name);
    checkWritable();
    entries().put(name, value);
  }

  @Override
  public boolean getBoolean(String name) throws JMSException {
    return Values.toBoolean(getObject(name));
  }

  @Override
  public void setBoolean(String name, boolean value) throws JMSException {
    put(name, value);
  }

  @Override
  public byte getByte(String name) throws JMSException {
    return Values.toByte(getObject(name));
  }

  @Override
  public void setByte(String name, byte value) throws JMSException {
    put(name, value);
  }

  @Override
  public short getShort(String name) throws JMSException {
    return Values.toShort(getObject(name));
  }

  @Override
  public void setShort(String name, short value) throws JMSException {
    put(name, value);
  }

  @Override
  public int getInt(String name) throws JMSException {
    return Values.toInt(getObject(name));
  }

  @Override
  public void setInt(String name, int value) throws JMSException {
    put(name, value);
  }

  @Override
  public long getLong(String name) throws JMSException {
    return Values.toLong(getObject(name));
  }

  @Override
  public void setLong(String name, long value) throws JMSException {
    put(name, value);
  }

  @Override
  public float getFloat(String name) throws JMSException {
    return Values.toFloat(getObject(name));
  }

  @Override
  public void setFloat(String name, float value) throws JMSException {
    put(name, value);
  }

  @Override
  public double getDouble(String name) throws JMSException {
    return Values.toDouble(getObject(name));
  }

  @Override
  public void setDouble(String name, double value) throws JMSException {
    put(name, value);
  }

  @Override
  public char getChar(String name) throws JMSException {
    return Values.toChar(getObject(name));
  }

  @Override
  public void setChar(String name, char value) throws JMSException {
    put(name, value);
  }

  @Override
  public @Nullable String getString(String name) throws JMSException {
    return Values.toText(getObject(name));
  }

  @Override
  public void setString(String name, @Nullable String value) throws JMSException {
    put(name, value);
  }

  @Override
  public byte @Nullable [] getBytes(String name) throws JMSException {
    return Values.toBytes(getObject(name));
  }

  @Override
  public void setBytes(String name, byte @Nullable [] value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setBytes(String name, byte[] value, int offset, int length) throws JMSException {
    put(name, Encoder.copyOf(value, offset, length));
  }
}
