package io.postern.jms;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import org.jspecify.annotations.Nullable;

/** A consumer, as the simplified API shows it. */
final class ContextConsumer implements JMSConsumer {
  private final PosternConsumer consumer;

  ContextConsumer(PosternConsumer consumer) {
    this.consumer = consumer;
  }

  @Override
  public @Nullable String getMessageSelector() {
    try {
      return consumer.getMessageSelector();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public @Nullable MessageListener getMessageListener() {
    try {
      return consumer.getMessageListener();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void setMessageListener(@Nullable MessageListener listener) {
    try {
      consumer.setMessageListener(listener);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public @Nullable Message receive() {
    return receive(0);
  }

  @Override
  public @Nullable Message receive(long timeoutMs) {
    try {
      return consumer.receive(timeoutMs);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public @Nullable Message receiveNoWait() {
    try {
      return consumer.receiveNoWait();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public <T> @Nullable T receiveBody(Class<T> type) {
    return receiveBody(type, 0);
  }

  @Override
  public <T> @Nullable T receiveBody(Class<T> type, long timeoutMs) {
    try {
      return consumer.receiveBodyWithin(type, PosternConsumer.timeoutNanos(timeoutMs));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public <T> @Nullable T receiveBodyNoWait(Class<T> type) {
    try {
      return consumer.receiveBodyWithin(type, 0);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void close() {
    try {
      consumer.close();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }
}
