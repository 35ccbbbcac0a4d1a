package io.postern.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.postern.jms.PosternSession.Domain;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionConsumer;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.Destination;
import jakarta.jms.ExceptionListener;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueSession;
import jakarta.jms.ServerSessionPool;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A connection. It owns the gate that stops and closes delivery in all its sessions. */
class PosternConnection implements Connection, QueueConnection, TopicConnection {
  final Channel channel;
  final TrustedClasses trustedClasses;
  final Lifetime lifetime = new Lifetime("connection", null);
  final FailureNotice failureNotice = new FailureNotice(this);

  private final Set<PosternSession> sessions = ConcurrentHashMap.newKeySet();

  /** Keeps Rust's view of starting and stopping in the order of ours. Never held while waiting. */
  private final Object startLock = new Object();

  /** Makes a close that races another return only when that one is done. */
  private final ReentrantLock closeLock = new ReentrantLock();

  private volatile boolean started;
  private volatile boolean used;
  private volatile boolean queuesOnly;
  private volatile @Nullable String clientId;

  private PosternConnection(Channel channel, TrustedClasses trustedClasses) {
    this.channel = channel;
    this.trustedClasses = trustedClasses;
  }

  /** Connects. The options are names and values, alternating, and win over those of the URL. */
  static PosternConnection open(String url, String[] options) throws JMSException {
    NativeLibrary.load();
    checkEncodable("the URL", url);
    for (int i = 0; i + 1 < options.length; i += 2) {
      checkEncodable("an option", options[i]);
      checkEncodable("an option's value", options[i + 1]);
    }
    try {
      String[] all = Native.options(url, options);
      TrustedClasses trusted = TrustedClasses.of(option(all, "trustedPackages"));
      Channel channel = Channel.open(url, options, Long.parseLong(option(all, "callTimeout")));
      PosternConnection connection = new PosternConnection(channel, trusted);
      connection.setUp(option(all, "clientID"));
      return connection;
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  private static void checkEncodable(String what, String text) throws JMSException {
    String fault = Utf8.fault(text);
    if (fault != null) {
      throw new JMSException(what + " " + fault);
    }
  }

  /** Returns the value of an option, which is empty if it has none. */
  private static String option(String[] options, String name) {
    for (int i = 0; i + 1 < options.length; i += 2) {
      if (options[i].equals(name)) {
        return options[i + 1];
      }
    }
    return "";
  }

  private void setUp(String configuredClientId) throws NativeException, JMSException {
    try {
      Poller.watch(channel.handle, failureNotice);
      Poller.forwardLog();
      // The poller may have heard of a failure before it was told whom to tell.
      Native.check(channel.handle);
      if (!configuredClientId.isEmpty()) {
        setClientID(configuredClientId);
      }
    } catch (NativeException | JMSException | RuntimeException | Error e) {
      closeAfter(e);
      throw e;
    }
  }

  /** Closes because of an error, which stays the one that is reported. */
  void closeAfter(Throwable error) {
    try {
      close();
    } catch (JMSException e) {
      error.addSuppressed(e);
    }
  }

  /** Marks this as made by {@code createQueueConnection}, which rules out subscriptions. */
  PosternConnection restrictToQueues() {
    queuesOnly = true;
    return this;
  }

  /** Lists the JNDI names that the broker serves. */
  List<ServedName> directory() throws JMSException {
    lifetime.checkOpen();
    try {
      Decoder in = new Decoder(channel.await(Native.directory(channel.handle), lifetime));
      List<ServedName> names = new ArrayList<>();
      while (in.hasMore()) {
        names.add(ServedName.read(in));
      }
      return names;
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  PosternDestination createTemporary(int kind) throws JMSException {
    try {
      byte[] name = channel.await(Native.createTemporary(channel.handle, kind), lifetime);
      return PosternDestination.of(kind, new String(name, UTF_8), this);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  void deleteTemporary(PosternDestination temporary) throws JMSException {
    lifetime.checkOpen();
    try {
      channel.await(
          Native.deleteTemporary(channel.handle, temporary.kind(), temporary.getPhysicalName()),
          lifetime);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  @Override
  public @Nullable String getClientID() throws JMSException {
    lifetime.checkOpen();
    return clientId;
  }

  @Override
  public void setClientID(@Nullable String clientId) throws JMSException {
    lifetime.checkOpen();
    if (this.clientId != null) {
      throw Errors.illegalState("the connection already has the client id '" + this.clientId + "'");
    }
    if (used) {
      throw Errors.illegalState("the client id must be set before the connection is used");
    }
    if (clientId == null || clientId.isEmpty()) {
      throw new InvalidClientIDException("the client id is null or empty");
    }
    String fault = Utf8.fault(clientId);
    if (fault != null) {
      throw new InvalidClientIDException("the client id " + fault);
    }
    try {
      channel.await(Native.setClientId(channel.handle, clientId), lifetime);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
    this.clientId = clientId;
  }

  @Override
  public ConnectionMetaData getMetaData() throws JMSException {
    lifetime.checkOpen();
    return new PosternMetaData();
  }

  @Override
  public @Nullable ExceptionListener getExceptionListener() throws JMSException {
    lifetime.checkOpen();
    return failureNotice.listener();
  }

  @Override
  public void setExceptionListener(@Nullable ExceptionListener listener) throws JMSException {
    lifetime.checkOpen();
    failureNotice.setListener(listener);
  }

  private void use() throws JMSException {
    lifetime.checkOpen();
    used = true;
  }

  boolean isStarted() {
    return started;
  }

  void wakeReceivers() {
    for (PosternSession session : sessions) {
      session.deliveries.wake();
    }
  }

  @Override
  public void start() throws JMSException {
    use();
    synchronized (startLock) {
      if (started) {
        return;
      }
      try {
        Native.start(channel.handle);
      } catch (NativeException e) {
        throw Errors.checked(e);
      }
      started = true;
    }
    wakeReceivers();
  }

  @Override
  public void stop() throws JMSException {
    use();
    for (PosternSession session : sessions) {
      session.deliveries.checkNotInListener("stop its own connection");
    }
    synchronized (startLock) {
      started = false;
    }
    try {
      Deliveries.awaitIdle(sessions);
    } finally {
      returnPrefetch();
    }
  }

  private void returnPrefetch() throws JMSException {
    try {
      long ticket;
      synchronized (startLock) {
        if (started || lifetime.isClosing()) {
          return;
        }
        ticket = Native.stop(channel.handle);
      }
      channel.await(ticket, lifetime);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  @Override
  public void close() throws JMSException {
    if (!lifetime.isClosed()) {
      for (PosternSession session : sessions) {
        session.checkNotInListener("close its own connection");
      }
    }
    lifetime.beginClosing();
    try {
      if (!lifetime.isClosed()) {
        Deliveries.awaitIdle(sessions);
        // Only now, because a listener may have sent on any session.
        for (PosternSession session : sessions) {
          session.sender.completions.awaitAll(null, false);
        }
      }
    } finally {
      release();
    }
  }

  private void release() throws JMSException {
    closeLock.lock();
    try {
      if (lifetime.end()) {
        for (PosternSession session : sessions) {
          session.sender.completions.wake();
        }
        sessions.clear();
        channel.close();
      }
    } finally {
      closeLock.unlock();
    }
  }

  void forget(PosternSession session) {
    sessions.remove(session);
  }

  PosternSession openSession(int mode, Domain domain) throws JMSException {
    use();
    PosternSession session = new PosternSession(this, mode, domain);
    sessions.add(session);
    return session;
  }

  private PosternSession openSession(boolean transacted, int mode, Domain domain)
      throws JMSException {
    if (!transacted && mode == Session.SESSION_TRANSACTED) {
      lifetime.checkOpen();
      throw new JMSException(
          "a session that is not transacted needs an acknowledgement mode, not SESSION_TRANSACTED"
              + " (0)");
    }
    return openSession(transacted ? Session.SESSION_TRANSACTED : mode, domain);
  }

  @Override
  public Session createSession() throws JMSException {
    return createSession(Session.AUTO_ACKNOWLEDGE);
  }

  @Override
  public Session createSession(int mode) throws JMSException {
    return openSession(mode, Domain.BOTH);
  }

  @Override
  public Session createSession(boolean transacted, int mode) throws JMSException {
    return openSession(transacted, mode, Domain.BOTH);
  }

  @Override
  public QueueSession createQueueSession(boolean transacted, int mode) throws JMSException {
    return openSession(transacted, mode, Domain.QUEUES);
  }

  @Override
  public TopicSession createTopicSession(boolean transacted, int mode) throws JMSException {
    return openSession(transacted, mode, Domain.TOPICS);
  }

  @Override
  public ConnectionConsumer createConnectionConsumer(
      Destination destination, @Nullable String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    return PosternConnectionConsumer.open(
        this, Subscription.unnamed(destination, selector, false), pool, maxMessages);
  }

  @Override
  public ConnectionConsumer createConnectionConsumer(
      Queue queue, @Nullable String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    return createConnectionConsumer((Destination) queue, selector, pool, maxMessages);
  }

  @Override
  public ConnectionConsumer createConnectionConsumer(
      Topic topic, @Nullable String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    return createConnectionConsumer((Destination) topic, selector, pool, maxMessages);
  }

  @Override
  public ConnectionConsumer createDurableConnectionConsumer(
      Topic topic, String name, @Nullable String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    return subscribe(Subscription.named(topic, name, selector, Native.DURABLE), pool, maxMessages);
  }

  @Override
  public ConnectionConsumer createSharedConnectionConsumer(
      Topic topic, String name, @Nullable String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    return subscribe(Subscription.named(topic, name, selector, Native.SHARED), pool, maxMessages);
  }

  @Override
  public ConnectionConsumer createSharedDurableConnectionConsumer(
      Topic topic, String name, @Nullable String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    return subscribe(
        Subscription.named(topic, name, selector, Native.SHARED | Native.DURABLE),
        pool,
        maxMessages);
  }

  private ConnectionConsumer subscribe(
      Subscription subscription, ServerSessionPool pool, int maxMessages) throws JMSException {
    if (queuesOnly) {
      throw Errors.illegalState("a QueueConnection cannot work with topics");
    }
    return PosternConnectionConsumer.open(this, subscription, pool, maxMessages);
  }
}
