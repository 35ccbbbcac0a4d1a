package io.postern.jms;

import io.postern.jms.PosternSession.Domain;
import jakarta.jms.BytesMessage;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.Destination;
import jakarta.jms.ExceptionListener;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.io.Serializable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The simplified API: one session, and a share in a connection that closes with its last context.
 */
final class PosternContext implements JMSContext {
  private final PosternConnection connection;
  private final AtomicInteger sharers;
  private final int mode;
  private final AtomicBoolean closing = new AtomicBoolean();
  private final Lifetime lifetime = new Lifetime("context", null);

  /** Opened when it is first needed, because that is too late to set a client id. */
  private volatile @Nullable PosternSession session;

  private volatile boolean autoStart = true;

  /** Takes over the connection, and closes it if the mode is wrong. */
  PosternContext(PosternConnection connection, int sessionMode) {
    this.connection = connection;
    sharers = new AtomicInteger(1);
    try {
      mode = PosternSession.checkedMode(sessionMode);
    } catch (JMSException e) {
      connection.closeAfter(e);
      throw Errors.unchecked(e);
    }
  }

  private PosternContext(PosternContext sibling, int sessionMode) throws JMSException {
    connection = sibling.connection();
    mode = PosternSession.checkedMode(sessionMode);
    sharers = sibling.sharers;
    sharers.incrementAndGet();
  }

  private PosternConnection connection() throws JMSException {
    lifetime.checkOpen();
    return connection;
  }

  private PosternSession session() throws JMSException {
    PosternSession opened = session;
    return opened != null ? opened : openSession();
  }

  private synchronized PosternSession openSession() throws JMSException {
    PosternSession opened = session;
    if (opened == null) {
      opened = connection().openSession(mode, Domain.BOTH);
      session = opened;
    }
    return opened;
  }

  private JMSConsumer started(MessageConsumer consumer) throws JMSException {
    if (autoStart) {
      connection.start();
    }
    return new ContextConsumer((PosternConsumer) consumer);
  }

  private void checkOpen() {
    try {
      lifetime.checkOpen();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void close() {
    try {
      PosternSession opened = session;
      if (opened != null && !lifetime.isClosed()) {
        opened.checkNotInListener("close its own context");
      }
      if (closing.compareAndSet(false, true)) {
        release(opened);
      }
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  private void release(@Nullable PosternSession opened) throws JMSException {
    try {
      if (sharers.decrementAndGet() == 0) {
        connection.close();
      } else if (opened != null) {
        opened.close();
      }
    } finally {
      lifetime.end();
    }
  }

  @Override
  public JMSContext createContext(int sessionMode) {
    try {
      return new PosternContext(this, sessionMode);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSProducer createProducer() {
    try {
      PosternSession opened = session();
      opened.lifetime.checkOpen();
      return new ContextProducer(opened);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public @Nullable String getClientID() {
    try {
      return connection().getClientID();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void setClientID(String clientId) {
    try {
      connection().setClientID(clientId);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public ConnectionMetaData getMetaData() {
    try {
      return connection().getMetaData();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public @Nullable ExceptionListener getExceptionListener() {
    try {
      return connection().getExceptionListener();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void setExceptionListener(@Nullable ExceptionListener listener) {
    try {
      connection().setExceptionListener(listener);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void start() {
    try {
      connection().start();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void stop() {
    try {
      connection().stop();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public boolean getAutoStart() {
    checkOpen();
    return autoStart;
  }

  @Override
  public void setAutoStart(boolean autoStart) {
    checkOpen();
    this.autoStart = autoStart;
  }

  @Override
  public boolean getTransacted() {
    return getSessionMode() == SESSION_TRANSACTED;
  }

  @Override
  public int getSessionMode() {
    checkOpen();
    return mode;
  }

  @Override
  public void commit() {
    try {
      session().commit();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void rollback() {
    try {
      session().rollback();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void recover() {
    try {
      session().recover();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void acknowledge() {
    try {
      session().acknowledge(null);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public Message createMessage() {
    try {
      return session().createMessage();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public BytesMessage createBytesMessage() {
    try {
      return session().createBytesMessage();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public MapMessage createMapMessage() {
    try {
      return session().createMapMessage();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public StreamMessage createStreamMessage() {
    try {
      return session().createStreamMessage();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public ObjectMessage createObjectMessage() {
    try {
      return session().createObjectMessage();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public ObjectMessage createObjectMessage(@Nullable Serializable object) {
    try {
      return session().createObjectMessage(object);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public TextMessage createTextMessage() {
    return createTextMessage(null);
  }

  @Override
  public TextMessage createTextMessage(@Nullable String text) {
    try {
      return session().createTextMessage(text);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public Queue createQueue(String name) {
    try {
      return session().createQueue(name);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public TemporaryQueue createTemporaryQueue() {
    try {
      return session().createTemporaryQueue();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public Topic createTopic(String name) {
    try {
      return session().createTopic(name);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public TemporaryTopic createTemporaryTopic() {
    try {
      return session().createTemporaryTopic();
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSConsumer createConsumer(Destination destination) {
    return createConsumer(destination, null, false);
  }

  @Override
  public JMSConsumer createConsumer(Destination destination, @Nullable String selector) {
    return createConsumer(destination, selector, false);
  }

  @Override
  public JMSConsumer createConsumer(
      Destination destination, @Nullable String selector, boolean noLocal) {
    try {
      return started(session().createConsumer(destination, selector, noLocal));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSConsumer createDurableConsumer(Topic topic, String name) {
    return createDurableConsumer(topic, name, null, false);
  }

  @Override
  public JMSConsumer createDurableConsumer(
      Topic topic, String name, @Nullable String selector, boolean noLocal) {
    try {
      return started(session().createDurableConsumer(topic, name, selector, noLocal));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSConsumer createSharedConsumer(Topic topic, String name) {
    return createSharedConsumer(topic, name, null);
  }

  @Override
  public JMSConsumer createSharedConsumer(Topic topic, String name, @Nullable String selector) {
    try {
      return started(session().createSharedConsumer(topic, name, selector));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public JMSConsumer createSharedDurableConsumer(Topic topic, String name) {
    return createSharedDurableConsumer(topic, name, null);
  }

  @Override
  public JMSConsumer createSharedDurableConsumer(
      Topic topic, String name, @Nullable String selector) {
    try {
      return started(session().createSharedDurableConsumer(topic, name, selector));
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public void unsubscribe(String name) {
    try {
      session().unsubscribe(name);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }

  @Override
  public QueueBrowser createBrowser(Queue queue) {
    return createBrowser(queue, null);
  }

  @Override
  public QueueBrowser createBrowser(Queue queue, @Nullable String selector) {
    try {
      return session().createBrowser(queue, selector);
    } catch (JMSException e) {
      throw Errors.unchecked(e);
    }
  }
}
