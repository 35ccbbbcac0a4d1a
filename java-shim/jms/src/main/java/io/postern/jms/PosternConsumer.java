package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Queue;
import jakarta.jms.QueueReceiver;
import jakarta.jms.Topic;
import jakarta.jms.TopicSubscriber;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A consumer of a queue or a topic. */
final class PosternConsumer implements QueueReceiver, TopicSubscriber {
  private final PosternSession session;
  private final Subscription subscription;
  private final int id;
  private final Lifetime lifetime;
  private final Intake intake;
  private volatile @Nullable MessageListener listener;

  PosternConsumer(PosternSession session, Subscription subscription) throws JMSException {
    this.session = session;
    this.subscription = subscription;
    id = subscription.open(session);
    lifetime = new Lifetime("consumer", session.lifetime);
    intake = new Intake(session, id, lifetime);
    session.deliveries.receivers.add(intake);
  }

  /** Turns the timeout of a receive, where 0 means none, into that of {@link Intake#take}. */
  static long timeoutNanos(long timeoutMs) {
    return timeoutMs == 0 ? Intake.FOREVER : TimeUnit.MILLISECONDS.toNanos(Math.max(timeoutMs, 0));
  }

  @Override
  public @Nullable Message receive() throws JMSException {
    return receiveWithin(Intake.FOREVER);
  }

  @Override
  public @Nullable Message receive(long timeoutMs) throws JMSException {
    return receiveWithin(timeoutNanos(timeoutMs));
  }

  @Override
  public @Nullable Message receiveNoWait() throws JMSException {
    return receiveWithin(0);
  }

  private @Nullable Message receiveWithin(long timeoutNanos) throws JMSException {
    byte[] delivery = take(true, timeoutNanos);
    if (delivery == null) {
      return null;
    }
    intake.leave();
    return PosternMessage.received(session.origin, delivery);
  }

  /** In the automatic modes, a message whose body will not do stays first in line. */
  <T> @Nullable T receiveBodyWithin(Class<T> type, long timeoutNanos) throws JMSException {
    byte[] delivery = take(false, timeoutNanos);
    if (delivery == null) {
      return null;
    }
    T body = null;
    try {
      body = PosternMessage.received(session.origin, delivery).getBody(type);
    } finally {
      settle(body != null);
    }
    if (body == null) {
      throw Errors.format("the message has no body");
    }
    return body;
  }

  private void settle(boolean consumed) throws JMSException {
    try {
      if (consumed) {
        Native.consumed(session.channel.handle, session.id);
      } else if (session.isAutomatic()) {
        Native.putBack(session.channel.handle, session.id);
      }
    } catch (NativeException e) {
      throw Errors.checked(e);
    } finally {
      intake.leave();
    }
  }

  private byte @Nullable [] take(boolean consumed, long timeoutNanos) throws JMSException {
    lifetime.checkOpen();
    if (listener != null) {
      throw Errors.illegalState("a consumer that has a MessageListener cannot also receive");
    }
    if (timeoutNanos != 0 && Thread.currentThread().isInterrupted()) {
      throw Errors.interrupted("a message");
    }
    JMSException error;
    try {
      byte[] delivery = intake.take(consumed, timeoutNanos);
      if (delivery != null || lifetime.isClosing() || !session.connection.isStarted()) {
        return delivery;
      }
      // Null has to mean that the broker has nothing, not that it is still on its way.
      session.channel.await(Native.probe(session.channel.handle, id), lifetime);
      return intake.take(consumed, 0);
    } catch (NativeException e) {
      error = Errors.checked(e);
    } catch (JMSException e) {
      error = e;
    }
    if (lifetime.isClosing()) {
      return null;
    }
    throw error;
  }

  @Override
  public @Nullable MessageListener getMessageListener() throws JMSException {
    lifetime.checkOpen();
    return listener;
  }

  @Override
  public void setMessageListener(@Nullable MessageListener listener) throws JMSException {
    if (listener == null) {
      lifetime.checkOpen();
      session.deliveries.dispatcher.remove(id, false);
    } else {
      dispatchTo(new ListenerCall(session, listener));
    }
    this.listener = listener;
  }

  void dispatchTo(Dispatcher.Target target) throws JMSException {
    lifetime.checkOpen();
    try {
      session.deliveries.dispatcher.add(id, target);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  @Override
  public @Nullable String getMessageSelector() throws JMSException {
    lifetime.checkOpen();
    return subscription.selector;
  }

  @Override
  public boolean getNoLocal() throws JMSException {
    lifetime.checkOpen();
    return subscription.isNoLocal();
  }

  @Override
  public Queue getQueue() throws JMSException {
    lifetime.checkOpen();
    return subscription.destination.asQueue();
  }

  @Override
  public Topic getTopic() throws JMSException {
    lifetime.checkOpen();
    return subscription.destination.asTopic();
  }

  @Override
  public void close() throws JMSException {
    if (lifetime.isClosed()) {
      return;
    }
    lifetime.beginClosing();
    intake.wake();
    try (Waiter waiter = new Waiter()) {
      session.deliveries.dispatcher.remove(id, true);
      intake.awaitOutside(waiter);
    } finally {
      release();
    }
  }

  private void release() throws JMSException {
    session.deliveries.receivers.remove(intake);
    try {
      if (lifetime.end()) {
        session.channel.await(Native.closeConsumer(session.channel.handle, id), null);
      }
    } catch (NativeException e) {
      session.channel.throwUnlessGone(e);
    }
  }
}
