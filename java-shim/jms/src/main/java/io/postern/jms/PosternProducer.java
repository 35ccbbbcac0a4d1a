package io.postern.jms;

import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.QueueSender;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;
import org.jspecify.annotations.Nullable;

/** A producer for one destination, or, if it was made with none, for any. */
final class PosternProducer implements QueueSender, TopicPublisher {
  private final Sender sender;
  private final Lifetime lifetime;
  private final @Nullable PosternDestination bound;
  private final SendOptions options = new SendOptions();

  PosternProducer(PosternSession session, @Nullable Destination destination) throws JMSException {
    sender = session.sender;
    lifetime = new Lifetime("producer", session.lifetime);
    bound = destination == null ? null : open(session, PosternDestination.of(destination));
  }

  private static PosternDestination open(PosternSession session, PosternDestination destination)
      throws JMSException {
    Channel channel = session.channel;
    try {
      channel.await(
          Native.openProducer(channel.handle, destination.kind(), destination.checkedName()),
          session.lifetime);
      return destination;
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  /** Returns the destination of a send that names none. */
  private PosternDestination target() throws JMSException {
    lifetime.checkOpen();
    if (bound == null) {
      throw new UnsupportedOperationException(
          "this producer has no destination, so each send must name one");
    }
    return bound;
  }

  /** Returns the destination of a send that names one. */
  private PosternDestination target(@Nullable Destination destination) throws JMSException {
    lifetime.checkOpen();
    PosternDestination named = PosternDestination.of(destination);
    if (bound != null) {
      throw new UnsupportedOperationException(
          "this producer was made for " + bound + ", so a send cannot name a destination");
    }
    return named;
  }

  private static CompletionListener required(@Nullable CompletionListener listener) {
    if (listener == null) {
      throw new IllegalArgumentException("the CompletionListener is null");
    }
    return listener;
  }

  @Override
  public void send(Message message) throws JMSException {
    sender.send(lifetime, target(), message, options, null);
  }

  @Override
  public void send(Message message, int deliveryMode, int priority, long timeToLiveMs)
      throws JMSException {
    sender.send(
        lifetime, target(), message, options.with(deliveryMode, priority, timeToLiveMs), null);
  }

  @Override
  public void send(Destination destination, Message message) throws JMSException {
    sender.send(lifetime, target(destination), message, options, null);
  }

  @Override
  public void send(
      Destination destination, Message message, int deliveryMode, int priority, long timeToLiveMs)
      throws JMSException {
    sender.send(
        lifetime,
        target(destination),
        message,
        options.with(deliveryMode, priority, timeToLiveMs),
        null);
  }

  @Override
  public void send(Message message, CompletionListener listener) throws JMSException {
    sender.send(lifetime, target(), message, options, required(listener));
  }

  @Override
  public void send(
      Message message,
      int deliveryMode,
      int priority,
      long timeToLiveMs,
      CompletionListener listener)
      throws JMSException {
    sender.send(
        lifetime,
        target(),
        message,
        options.with(deliveryMode, priority, timeToLiveMs),
        required(listener));
  }

  @Override
  public void send(Destination destination, Message message, CompletionListener listener)
      throws JMSException {
    sender.send(lifetime, target(destination), message, options, required(listener));
  }

  @Override
  public void send(
      Destination destination,
      Message message,
      int deliveryMode,
      int priority,
      long timeToLiveMs,
      CompletionListener listener)
      throws JMSException {
    sender.send(
        lifetime,
        target(destination),
        message,
        options.with(deliveryMode, priority, timeToLiveMs),
        required(listener));
  }

  @Override
  public void send(Queue queue, Message message) throws JMSException {
    send((Destination) queue, message);
  }

  @Override
  public void send(Queue queue, Message message, int deliveryMode, int priority, long timeToLiveMs)
      throws JMSException {
    send((Destination) queue, message, deliveryMode, priority, timeToLiveMs);
  }

  @Override
  public void publish(Message message) throws JMSException {
    send(message);
  }

  @Override
  public void publish(Message message, int deliveryMode, int priority, long timeToLiveMs)
      throws JMSException {
    send(message, deliveryMode, priority, timeToLiveMs);
  }

  @Override
  public void publish(Topic topic, Message message) throws JMSException {
    send((Destination) topic, message);
  }

  @Override
  public void publish(
      Topic topic, Message message, int deliveryMode, int priority, long timeToLiveMs)
      throws JMSException {
    send((Destination) topic, message, deliveryMode, priority, timeToLiveMs);
  }

  @Override
  public @Nullable Destination getDestination() throws JMSException {
    lifetime.checkOpen();
    return bound;
  }

  @Override
  public @Nullable Queue getQueue() throws JMSException {
    lifetime.checkOpen();
    return bound == null ? null : bound.asQueue();
  }

  @Override
  public @Nullable Topic getTopic() throws JMSException {
    lifetime.checkOpen();
    return bound == null ? null : bound.asTopic();
  }

  @Override
  public boolean getDisableMessageID() throws JMSException {
    lifetime.checkOpen();
    return options.disableMessageId;
  }

  @Override
  public void setDisableMessageID(boolean disable) throws JMSException {
    lifetime.checkOpen();
    options.disableMessageId = disable;
  }

  @Override
  public boolean getDisableMessageTimestamp() throws JMSException {
    lifetime.checkOpen();
    return options.disableTimestamp;
  }

  @Override
  public void setDisableMessageTimestamp(boolean disable) throws JMSException {
    lifetime.checkOpen();
    options.disableTimestamp = disable;
  }

  @Override
  public int getDeliveryMode() throws JMSException {
    lifetime.checkOpen();
    return options.deliveryMode();
  }

  @Override
  public void setDeliveryMode(int deliveryMode) throws JMSException {
    lifetime.checkOpen();
    options.setDeliveryMode(deliveryMode);
  }

  @Override
  public int getPriority() throws JMSException {
    lifetime.checkOpen();
    return options.priority();
  }

  @Override
  public void setPriority(int priority) throws JMSException {
    lifetime.checkOpen();
    options.setPriority(priority);
  }

  @Override
  public long getTimeToLive() throws JMSException {
    lifetime.checkOpen();
    return options.timeToLiveMs();
  }

  @Override
  public void setTimeToLive(long timeToLiveMs) throws JMSException {
    lifetime.checkOpen();
    options.setTimeToLiveMs(timeToLiveMs);
  }

  @Override
  public long getDeliveryDelay() throws JMSException {
    lifetime.checkOpen();
    return options.deliveryDelayMs();
  }

  @Override
  public void setDeliveryDelay(long deliveryDelayMs) throws JMSException {
    lifetime.checkOpen();
    options.setDeliveryDelayMs(deliveryDelayMs);
  }

  @Override
  public void close() throws JMSException {
    if (lifetime.isClosed()) {
      return;
    }
    sender.completions.checkNotInListener(lifetime, "close its own producer");
    try {
      sender.completions.awaitAll(lifetime, false);
    } finally {
      lifetime.end();
    }
  }
}
