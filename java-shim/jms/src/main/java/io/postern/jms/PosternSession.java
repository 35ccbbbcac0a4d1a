package io.postern.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.QueueReceiver;
import jakarta.jms.QueueSender;
import jakarta.jms.QueueSession;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;
import jakarta.jms.TopicSession;
import jakarta.jms.TopicSubscriber;
import java.io.Serializable;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** A session. One that was made as a queue or a topic session refuses the other's methods. */
public class PosternSession implements Session, QueueSession, TopicSession {
  /**
   * The mode in which {@link Message#acknowledge} acknowledges that message alone. It has the
   * number that ActiveMQ gives it; Artemis's number, 101, is taken to mean the same.
   */
  public static final int INDIVIDUAL_ACKNOWLEDGE = Native.INDIVIDUAL_ACKNOWLEDGE;

  private static final int ARTEMIS_INDIVIDUAL_ACKNOWLEDGE = 101;

  /** Which of the three session interfaces the application asked for. */
  enum Domain {
    BOTH,
    QUEUES,
    TOPICS
  }

  final PosternConnection connection;
  final Channel channel;
  final int id;
  final Lifetime lifetime;
  final Origin origin;
  final Sender sender;
  final Deliveries deliveries;
  private final int mode;
  private final Domain domain;

  PosternSession(PosternConnection connection, int mode, Domain domain) throws JMSException {
    this.connection = connection;
    this.mode = checkedMode(mode);
    this.domain = domain;
    channel = connection.channel;
    try {
      id = Native.openSession(channel.handle, this.mode);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
    lifetime = new Lifetime("session", connection.lifetime);
    origin = new Origin(connection.trustedClasses, connection, this);
    sender = new Sender(channel, id, lifetime);
    deliveries = new Deliveries(this);
  }

  static int checkedMode(int mode) throws JMSException {
    if (mode == ARTEMIS_INDIVIDUAL_ACKNOWLEDGE) {
      return INDIVIDUAL_ACKNOWLEDGE;
    }
    if (mode < SESSION_TRANSACTED || mode > INDIVIDUAL_ACKNOWLEDGE) {
      throw new JMSException(
          "session mode "
              + mode
              + " is none of SESSION_TRANSACTED (0), AUTO_ACKNOWLEDGE (1),"
              + " CLIENT_ACKNOWLEDGE (2), DUPS_OK_ACKNOWLEDGE (3) and INDIVIDUAL_ACKNOWLEDGE (4)");
    }
    return mode;
  }

  boolean isAutomatic() {
    return mode == AUTO_ACKNOWLEDGE || mode == DUPS_OK_ACKNOWLEDGE;
  }

  private void checkOpenFor(Domain wanted) throws JMSException {
    lifetime.checkOpen();
    if (domain != Domain.BOTH && domain != wanted) {
      throw Errors.illegalState(
          domain == Domain.QUEUES
              ? "a QueueSession cannot work with topics"
              : "a TopicSession cannot work with queues");
    }
  }

  @Override
  public boolean getTransacted() throws JMSException {
    return getAcknowledgeMode() == SESSION_TRANSACTED;
  }

  @Override
  public int getAcknowledgeMode() throws JMSException {
    lifetime.checkOpen();
    return mode;
  }

  @Override
  public void commit() throws JMSException {
    prepareToEnd("commit");
    try {
      channel.await(Native.commit(channel.handle, id), lifetime);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  @Override
  public void rollback() throws JMSException {
    prepareToEnd("roll back");
    redeliver();
  }

  private void prepareToEnd(String verb) throws JMSException {
    if (!getTransacted()) {
      throw Errors.illegalState("a session that is not transacted cannot " + verb);
    }
    sender.completions.checkNotInListener(null, "commit or roll back its own session");
    sender.completions.awaitAll(null, true);
  }

  @Override
  public void recover() throws JMSException {
    if (getTransacted()) {
      throw Errors.illegalState("a transacted session cannot recover; it rolls back");
    }
    redeliver();
  }

  private void redeliver() throws JMSException {
    try {
      channel.await(Native.rollback(channel.handle, id), lifetime);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  /** Acknowledges for one message, or with null for the whole session, if the mode allows. */
  void acknowledge(byte @Nullable [] delivery) throws JMSException {
    lifetime.checkOpen();
    try {
      if (mode == INDIVIDUAL_ACKNOWLEDGE && delivery != null) {
        int consumer = Decoder.intAt(delivery, Format.CONSUMER_AT);
        long sequence = Decoder.longAt(delivery, Format.SEQUENCE_AT);
        channel.await(Native.acknowledgeOne(channel.handle, id, consumer, sequence), lifetime);
      } else if (mode == CLIENT_ACKNOWLEDGE || mode == INDIVIDUAL_ACKNOWLEDGE) {
        channel.await(Native.acknowledge(channel.handle, id), lifetime);
      }
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  /** Refuses an action that would wait for the very listener that asks for it. */
  void checkNotInListener(String action) throws JMSException {
    deliveries.checkNotInListener(action);
    sender.completions.checkNotInListener(null, action);
  }

  @Override
  public void close() throws JMSException {
    if (lifetime.isClosed()) {
      return;
    }
    checkNotInListener("close its own session");
    lifetime.beginClosing();
    try {
      Deliveries.awaitIdle(Collections.singleton(this));
      sender.completions.awaitAll(null, false);
    } finally {
      release();
    }
  }

  private void release() throws JMSException {
    try {
      if (lifetime.end()) {
        deliveries.load.claimAll();
        channel.await(Native.closeSession(channel.handle, id), null);
      }
    } catch (NativeException e) {
      channel.throwUnlessGone(e);
    } finally {
      sender.completions.wake();
      connection.forget(this);
    }
  }

  @Override
  public @Nullable MessageListener getMessageListener() throws JMSException {
    lifetime.checkOpen();
    return deliveries.load.listener();
  }

  @Override
  public void setMessageListener(@Nullable MessageListener listener) throws JMSException {
    lifetime.checkOpen();
    deliveries.load.setListener(listener);
  }

  @Override
  public void run() {
    deliveries.load.run();
  }

  @Override
  public Message createMessage() throws JMSException {
    lifetime.checkOpen();
    return new PosternMessage();
  }

  @Override
  public BytesMessage createBytesMessage() throws JMSException {
    lifetime.checkOpen();
    return new PosternBytesMessage();
  }

  @Override
  public MapMessage createMapMessage() throws JMSException {
    lifetime.checkOpen();
    return new PosternMapMessage();
  }

  @Override
  public StreamMessage createStreamMessage() throws JMSException {
    lifetime.checkOpen();
    return new PosternStreamMessage();
  }

  @Override
  public ObjectMessage createObjectMessage() throws JMSException {
    lifetime.checkOpen();
    return new PosternObjectMessage();
  }

  @Override
  public ObjectMessage createObjectMessage(@Nullable Serializable object) throws JMSException {
    ObjectMessage message = createObjectMessage();
    message.setObject(object);
    return message;
  }

  @Override
  public TextMessage createTextMessage() throws JMSException {
    return createTextMessage(null);
  }

  @Override
  public TextMessage createTextMessage(@Nullable String text) throws JMSException {
    lifetime.checkOpen();
    return new PosternTextMessage(text);
  }

  @Override
  public Queue createQueue(String name) throws JMSException {
    checkOpenFor(Domain.QUEUES);
    return PosternDestination.named(PosternDestination.QUEUE, name, connection).asQueue();
  }

  @Override
  public TemporaryQueue createTemporaryQueue() throws JMSException {
    checkOpenFor(Domain.QUEUES);
    return (TemporaryQueue) connection.createTemporary(PosternDestination.TEMPORARY_QUEUE);
  }

  @Override
  public Topic createTopic(String name) throws JMSException {
    checkOpenFor(Domain.TOPICS);
    return PosternDestination.named(PosternDestination.TOPIC, name, connection).asTopic();
  }

  @Override
  public TemporaryTopic createTemporaryTopic() throws JMSException {
    checkOpenFor(Domain.TOPICS);
    return (TemporaryTopic) connection.createTemporary(PosternDestination.TEMPORARY_TOPIC);
  }

  @Override
  public MessageProducer createProducer(@Nullable Destination destination) throws JMSException {
    lifetime.checkOpen();
    return new PosternProducer(this, destination);
  }

  @Override
  public QueueSender createSender(@Nullable Queue queue) throws JMSException {
    checkOpenFor(Domain.QUEUES);
    return new PosternProducer(this, queue);
  }

  @Override
  public TopicPublisher createPublisher(@Nullable Topic topic) throws JMSException {
    checkOpenFor(Domain.TOPICS);
    return new PosternProducer(this, topic);
  }

  @Override
  public MessageConsumer createConsumer(Destination destination) throws JMSException {
    return createConsumer(destination, null, false);
  }

  @Override
  public MessageConsumer createConsumer(Destination destination, @Nullable String selector)
      throws JMSException {
    return createConsumer(destination, selector, false);
  }

  @Override
  public MessageConsumer createConsumer(
      Destination destination, @Nullable String selector, boolean noLocal) throws JMSException {
    lifetime.checkOpen();
    return new PosternConsumer(this, Subscription.unnamed(destination, selector, noLocal));
  }

  @Override
  public QueueReceiver createReceiver(Queue queue) throws JMSException {
    return createReceiver(queue, null);
  }

  @Override
  public QueueReceiver createReceiver(Queue queue, @Nullable String selector) throws JMSException {
    checkOpenFor(Domain.QUEUES);
    return new PosternConsumer(this, Subscription.unnamed(queue, selector, false));
  }

  @Override
  public TopicSubscriber createSubscriber(Topic topic) throws JMSException {
    return createSubscriber(topic, null, false);
  }

  @Override
  public TopicSubscriber createSubscriber(Topic topic, @Nullable String selector, boolean noLocal)
      throws JMSException {
    checkOpenFor(Domain.TOPICS);
    return new PosternConsumer(this, Subscription.unnamed(topic, selector, noLocal));
  }

  @Override
  public TopicSubscriber createDurableSubscriber(Topic topic, String name) throws JMSException {
    return createDurableSubscriber(topic, name, null, false);
  }

  @Override
  public TopicSubscriber createDurableSubscriber(
      Topic topic, String name, @Nullable String selector, boolean noLocal) throws JMSException {
    return subscribe(topic, name, selector, Native.DURABLE | (noLocal ? Native.NO_LOCAL : 0));
  }

  @Override
  public MessageConsumer createDurableConsumer(Topic topic, String name) throws JMSException {
    return createDurableSubscriber(topic, name);
  }

  @Override
  public MessageConsumer createDurableConsumer(
      Topic topic, String name, @Nullable String selector, boolean noLocal) throws JMSException {
    return createDurableSubscriber(topic, name, selector, noLocal);
  }

  @Override
  public MessageConsumer createSharedConsumer(Topic topic, String name) throws JMSException {
    return createSharedConsumer(topic, name, null);
  }

  @Override
  public MessageConsumer createSharedConsumer(Topic topic, String name, @Nullable String selector)
      throws JMSException {
    return subscribe(topic, name, selector, Native.SHARED);
  }

  @Override
  public MessageConsumer createSharedDurableConsumer(Topic topic, String name) throws JMSException {
    return createSharedDurableConsumer(topic, name, null);
  }

  @Override
  public MessageConsumer createSharedDurableConsumer(
      Topic topic, String name, @Nullable String selector) throws JMSException {
    return subscribe(topic, name, selector, Native.SHARED | Native.DURABLE);
  }

  private PosternConsumer subscribe(Topic topic, String name, @Nullable String selector, int flags)
      throws JMSException {
    checkOpenFor(Domain.TOPICS);
    return new PosternConsumer(this, Subscription.named(topic, name, selector, flags));
  }

  @Override
  public void unsubscribe(String name) throws JMSException {
    checkOpenFor(Domain.TOPICS);
    try {
      channel.await(Native.unsubscribe(channel.handle, Subscription.checkedName(name)), lifetime);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  @Override
  public QueueBrowser createBrowser(Queue queue) throws JMSException {
    return createBrowser(queue, null);
  }

  @Override
  public QueueBrowser createBrowser(Queue queue, @Nullable String selector) throws JMSException {
    checkOpenFor(Domain.QUEUES);
    return new PosternBrowser(this, queue, selector);
  }
}
