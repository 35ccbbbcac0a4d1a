package io.postern.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The simplified API's producer: options, headers and properties for the sends of a session. */
final class ContextProducer implements JMSProducer {
  private final PosternSession session;
  private final SendOptions options = new SendOptions();
  private final Map<String, @Nullable Object> properties = new LinkedHashMap<>();
  private @Nullable CompletionListener listener;
  private @Nullable Object correlationId;
  private @Nullable String type;
  private @Nullable Destination replyTo;

  ContextProducer(PosternSession session) {
    this.session = session;
  }

  @Override
  public JMSProducer send(Destination destination, @Nullable Message message) {
    try {
      session.lifetime.checkOpen();
      PosternDestination target = PosternDestination.of(destination);
      if (message != null) {
        applyTo(message);
      }
      session.sender.send(session.lifetime, target, message, options, listener);
      return this;
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  private void applyTo(Message message) throws JMSException {
    if (!properties.isEmpty()) {
      for (Map.Entry<String, @Nullable Object> property : properties.entrySet()) {
        message.setObjectProperty(property.getKey(), property.getValue());
      }
    }
    if (correlationId instanceof byte[]) {
      message.setJMSCorrelationIDAsBytes((byte[]) correlationId);
    } else if (correlationId != null) {
      message.setJMSCorrelationID((String) correlationId);
    }
    if (type != null) {
      message.setJMSType(type);
    }
    if (replyTo != null) {
      message.setJMSReplyTo(replyTo);
    }
  }

  @Override
  public JMSProducer send(Destination destination, @Nullable String body) {
    return send(destination, new PosternTextMessage(body));
  }

  @Override
  public JMSProducer send(Destination destination, @Nullable Map<String, Object> body) {
    try {
      MapMessage message = new PosternMapMessage();
      if (body != null) {
        for (Map.Entry<String, Object> entry : body.entrySet()) {
          message.setObject(entry.getKey(), entry.getValue());
        }
      }
      return send(destination, message);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer send(Destination destination, byte @Nullable [] body) {
    try {
      BytesMessage message = new PosternBytesMessage();
      if (body != null) {
        message.writeBytes(body);
      }
      return send(destination, message);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer send(Destination destination, @Nullable Serializable body) {
    try {
      return send(destination, session.createObjectMessage(body));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public boolean getDisableMessageID() {
    return options.disableMessageId;
  }

  @Override
  public JMSProducer setDisableMessageID(boolean disable) {
    options.disableMessageId = disable;
    return this;
  }

  @Override
  public boolean getDisableMessageTimestamp() {
    return options.disableTimestamp;
  }

  @Override
  public JMSProducer setDisableMessageTimestamp(boolean disable) {
    options.disableTimestamp = disable;
    return this;
  }

  @Override
  public int getDeliveryMode() {
    return options.deliveryMode();
  }

  @Override
  public JMSProducer setDeliveryMode(int deliveryMode) {
    try {
      options.setDeliveryMode(deliveryMode);
      return this;
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public int getPriority() {
    return options.priority();
  }

  @Override
  public JMSProducer setPriority(int priority) {
    try {
      options.setPriority(priority);
      return this;
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public long getTimeToLive() {
    return options.timeToLiveMs();
  }

  @Override
  public JMSProducer setTimeToLive(long timeToLiveMs) {
    try {
      options.setTimeToLiveMs(timeToLiveMs);
      return this;
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public long getDeliveryDelay() {
    return options.deliveryDelayMs();
  }

  @Override
  public JMSProducer setDeliveryDelay(long deliveryDelayMs) {
    try {
      options.setDeliveryDelayMs(deliveryDelayMs);
      return this;
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public @Nullable CompletionListener getAsync() {
    return listener;
  }

  @Override
  public JMSProducer setAsync(@Nullable CompletionListener listener) {
    this.listener = listener;
    return this;
  }

  @Override
  public @Nullable String getJMSType() {
    return type;
  }

  @Override
  public JMSProducer setJMSType(@Nullable String type) {
    this.type = type;
    return this;
  }

  @Override
  public @Nullable Destination getJMSReplyTo() {
    return replyTo;
  }

  @Override
  public JMSProducer setJMSReplyTo(@Nullable Destination replyTo) {
    this.replyTo = replyTo;
    return this;
  }

  @Override
  public @Nullable String getJMSCorrelationID() {
    return MessageHeaders.correlationText(correlationId);
  }

  @Override
  public JMSProducer setJMSCorrelationID(@Nullable String correlationId) {
    this.correlationId = correlationId;
    return this;
  }

  @Override
  public byte @Nullable [] getJMSCorrelationIDAsBytes() {
    try {
      return MessageHeaders.correlationBytes(correlationId);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer setJMSCorrelationIDAsBytes(byte @Nullable [] correlationId) {
    this.correlationId = Values.copyOf(correlationId);
    return this;
  }

  @Override
  public JMSProducer clearProperties() {
    properties.clear();
    return this;
  }

  @Override
  public boolean propertyExists(String name) {
    return properties.containsKey(name);
  }

  @Override
  public Set<String> getPropertyNames() {
    return Collections.unmodifiableSet(properties.keySet());
  }

  @Override
  public @Nullable Object getObjectProperty(String name) {
    return properties.get(name);
  }

  @Override
  public JMSProducer setProperty(String name, @Nullable Object value) {
    try {
      Values.checkProperty(name, value);
      properties.put(name, value);
      return this;
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public boolean getBooleanProperty(String name) {
    try {
      return Values.toBoolean(properties.get(name));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer setProperty(String name, boolean value) {
    return setProperty(name, (Object) value);
  }

  @Override
  public byte getByteProperty(String name) {
    try {
      return Values.toByte(properties.get(name));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer setProperty(String name, byte value) {
    return setProperty(name, (Object) value);
  }

  @Override
  public short getShortProperty(String name) {
    try {
      return Values.toShort(properties.get(name));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer setProperty(String name, short value) {
    return setProperty(name, (Object) value);
  }

  @Override
  public int getIntProperty(String name) {
    try {
      return Values.toInt(properties.get(name));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer setProperty(String name, int value) {
    return setProperty(name, (Object) value);
  }

  @Override
  public long getLongProperty(String name) {
    try {
      return Values.toLong(properties.get(name));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer setProperty(String name, long value) {
    return setProperty(name, (Object) value);
  }

  @Override
  public float getFloatProperty(String name) {
    try {
      return Values.toFloat(properties.get(name));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer setProperty(String name, float value) {
    return setProperty(name, (Object) value);
  }

  @Override
  public double getDoubleProperty(String name) {
    try {
      return Values.toDouble(properties.get(name));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer setProperty(String name, double value) {
    return setProperty(name, (Object) value);
  }

  @Override
  public @Nullable String getStringProperty(String name) {
    try {
      return Values.toText(properties.get(name));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer setProperty(String name, @Nullable String value) {
    return setProperty(name, (Object) value);
  }
}
