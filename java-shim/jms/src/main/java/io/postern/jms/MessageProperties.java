package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.MessageNotWriteableException;
import java.util.Collections;
import java.util.Enumeration;
import org.jspecify.annotations.Nullable;

/**
 * The properties of a message. Those of a received one are read from its delivery, until {@link
 * #clearProperties} makes them writable.
 */
abstract class MessageProperties extends MessageHeaders {
  static final String DELIVERY_COUNT = "JMSXDeliveryCount";

  /** Not shown on a received message, or each application that passes it on would delay it anew. */
  private static final String SCHEDULED_DELAY = "AMQ_SCHEDULED_DELAY";

  /** Not sent on, or a message that is retried would be dropped as a repeat of itself. */
  private static final String DEDUP_ID = "JMS_Postern_DedupId";

  private boolean received;

  /** What was set; or, for a received message, what was decoded in order to list the names. */
  private @Nullable NamedValues properties;

  MessageProperties() {}

  MessageProperties(Origin origin, byte[] delivery) {
    super(origin, delivery);
    received = true;
  }

  /** Writes the properties for a send. What a broker said of an earlier delivery stays behind. */
  final void putProperties(PropertyNames names, Encoder out) throws JMSException {
    if (received) {
      putReceivedProperties(names, out);
    } else if (properties != null) {
      putAll(properties, names, out);
    }
  }

  private void putReceivedProperties(PropertyNames names, Encoder out) throws JMSException {
    if (!sentProperties().find(SCHEDULED_DELAY) && !sentProperties().find(DEDUP_ID)) {
      int start = sentProperties().position();
      out.putBytes(delivery, start, headEnd() - start);
      return;
    }
    NamedValues kept = new NamedValues();
    sentProperties().getAll(kept, SCHEDULED_DELAY, DEDUP_ID);
    putAll(kept, names, out);
  }

  private static void putAll(NamedValues values, PropertyNames names, Encoder out)
      throws JMSException {
    for (int i = 0; i < values.size(); i++) {
      if (names.put(values.name(i), out)) {
        out.putValue(values.value(i));
      }
    }
  }

  private Decoder brokerProperties() {
    return new Decoder(delivery, Format.BROKER_PROPERTIES_AT, head);
  }

  @Override
  public final void clearProperties() {
    received = false;
    properties = null;
  }

  @Override
  public final boolean propertyExists(String name) throws JMSException {
    if (properties != null) {
      return properties.contains(name);
    }
    return received
        && name != null
        && !name.equals(SCHEDULED_DELAY)
        && (name.equals(DELIVERY_COUNT)
            || brokerProperties().find(name)
            || sentProperties().find(name));
  }

  @Override
  public final @Nullable Object getObjectProperty(String name) throws JMSException {
    if (properties != null) {
      return properties.get(name);
    }
    if (!received || name == null || name.equals(SCHEDULED_DELAY)) {
      return null;
    }
    if (name.equals(DELIVERY_COUNT)) {
      return deliveryCount();
    }
    Decoder fromBroker = brokerProperties();
    if (fromBroker.find(name)) {
      return fromBroker.getValue();
    }
    Decoder fromSender = sentProperties();
    return fromSender.find(name) ? fromSender.getValue() : null;
  }

  @Override
  public final Enumeration<String> getPropertyNames() throws JMSException {
    if (properties == null && received) {
      // Whoever lists the names reads them all next, which would take quadratic time in place.
      NamedValues decoded = new NamedValues();
      brokerProperties().getAll(decoded);
      sentProperties().getAll(decoded, SCHEDULED_DELAY);
      decoded.put(DELIVERY_COUNT, deliveryCount());
      properties = decoded;
    }
    return properties == null ? Collections.emptyEnumeration() : properties.names();
  }

  @Override
  public final void setObjectProperty(String name, @Nullable Object value) throws JMSException {
    Values.checkProperty(name, value);
    if (received) {
      throw new MessageNotWriteableException(
          "the properties of a received message are read-only until clearProperties is called");
    }
    if (properties == null) {
      properties = new NamedValues();
    }
    properties.put(name, value);
  }

  @Override
  public final boolean getBooleanProperty(String name) throws JMSException {
    return Values.toBoolean(getObjectProperty(name));
  }

  @Override
  public final void setBooleanProperty(String name, boolean value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final byte getByteProperty(String name) throws JMSException {
    return Values.toByte(getObjectProperty(name));
  }

  @Override
  public final void setByteProperty(String name, byte value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final short getShortProperty(String name) throws JMSException {
    return Values.toShort(getObjectProperty(name));
  }

  @Override
  public final void setShortProperty(String name, short value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final int getIntProperty(String name) throws JMSException {
    return Values.toInt(getObjectProperty(name));
  }

  @Override
  public final void setIntProperty(String name, int value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final long getLongProperty(String name) throws JMSException {
    return Values.toLong(getObjectProperty(name));
  }

  @Override
  public final void setLongProperty(String name, long value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final float getFloatProperty(String name) throws JMSException {
    return Values.toFloat(getObjectProperty(name));
  }

  @Override
  public final void setFloatProperty(String name, float value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final double getDoubleProperty(String name) throws JMSException {
    return Values.toDouble(getObjectProperty(name));
  }

  @Override
  public final void setDoubleProperty(String name, double value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final @Nullable String getStringProperty(String name) throws JMSException {
    return Values.toText(getObjectProperty(name));
  }

  @Override
  public final void setStringProperty(String name, @Nullable String value) throws JMSException {
    setObjectProperty(name, value);
  }
}
