package io.postern.jms;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;

/** What a producer says about how its messages are sent. Every value is checked when it is set. */
final class SendOptions {
  boolean disableMessageId;
  boolean disableTimestamp;
  private int deliveryMode = Message.DEFAULT_DELIVERY_MODE;
  private int priority = Message.DEFAULT_PRIORITY;
  private long timeToLiveMs;
  private long deliveryDelayMs;

  /** Returns a copy with the three values that a single send can override. */
  SendOptions with(int deliveryMode, int priority, long timeToLiveMs) throws JMSException {
    SendOptions copy = new SendOptions();
    copy.disableMessageId = disableMessageId;
    copy.disableTimestamp = disableTimestamp;
    copy.deliveryDelayMs = deliveryDelayMs;
    copy.setDeliveryMode(deliveryMode);
    copy.setPriority(priority);
    copy.setTimeToLiveMs(timeToLiveMs);
    return copy;
  }

  int deliveryMode() {
    return deliveryMode;
  }

  void setDeliveryMode(int deliveryMode) throws JMSException {
    if (deliveryMode != DeliveryMode.PERSISTENT && deliveryMode != DeliveryMode.NON_PERSISTENT) {
      throw new JMSException(
          "delivery mode " + deliveryMode + " is neither NON_PERSISTENT (1) nor PERSISTENT (2)");
    }
    this.deliveryMode = deliveryMode;
  }

  int priority() {
    return priority;
  }

  void setPriority(int priority) throws JMSException {
    if (priority < 0 || priority > 9) {
      throw new JMSException("priority " + priority + " is not between 0 and 9");
    }
    this.priority = priority;
  }

  long timeToLiveMs() {
    return timeToLiveMs;
  }

  void setTimeToLiveMs(long timeToLiveMs) throws JMSException {
    // Providers disagree on whether this means expired or immortal, so neither is guessed.
    if (timeToLiveMs < 0) {
      throw new JMSException(
          "time to live " + timeToLiveMs + " is negative; 0 means that a message never expires");
    }
    this.timeToLiveMs = timeToLiveMs;
  }

  long deliveryDelayMs() {
    return deliveryDelayMs;
  }

  void setDeliveryDelayMs(long deliveryDelayMs) throws JMSException {
    if (deliveryDelayMs < 0) {
      throw new JMSException("delivery delay " + deliveryDelayMs + " is negative");
    }
    this.deliveryDelayMs = deliveryDelayMs;
  }
}
