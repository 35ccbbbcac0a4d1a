package io.postern.jms;

import jakarta.jms.ConnectionConsumer;
import jakarta.jms.JMSException;
import jakarta.jms.ServerSession;
import jakarta.jms.ServerSessionPool;
import jakarta.jms.Session;
import org.jspecify.annotations.Nullable;

/**
 * Feeds an application server's pool of sessions. A hidden session takes the deliveries, and each
 * passes to the session that runs it, which acknowledges or commits it as its own.
 */
final class PosternConnectionConsumer implements ConnectionConsumer, Dispatcher.Target {
  private final PosternSession hidden;
  private final ServerSessionPool pool;
  private final int maxMessages;
  private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();

  private PosternConnectionConsumer(
      PosternSession hidden, ServerSessionPool pool, int maxMessages) {
    this.hidden = hidden;
    this.pool = pool;
    this.maxMessages = maxMessages;
  }

  static ConnectionConsumer open(
      PosternConnection connection,
      Subscription subscription,
      @Nullable ServerSessionPool pool,
      int maxMessages)
      throws JMSException {
    connection.lifetime.checkOpen();
    if (pool == null) {
      throw new JMSException("the ServerSessionPool is null");
    }
    if (maxMessages < 1) {
      throw new JMSException("maxMessages is " + maxMessages + ", but must be at least 1");
    }
    PosternSession hidden =
        connection.openSession(PosternSession.INDIVIDUAL_ACKNOWLEDGE, PosternSession.Domain.BOTH);
    boolean opened = false;
    try {
      PosternConnectionConsumer consumer = new PosternConnectionConsumer(hidden, pool, maxMessages);
      new PosternConsumer(hidden, subscription).dispatchTo(consumer);
      opened = true;
      return consumer;
    } finally {
      if (!opened) {
        hidden.close();
      }
    }
  }

  @Override
  public void deliver(byte[] delivery) throws NativeException, JMSException {
    ClassLoader previous = Threads.swapClassLoader(loader);
    try {
      ServerSession server;
      SessionLoad load;
      try {
        server = pool.getServerSession();
        load = loadOf(server.getSession());
      } catch (JMSException | RuntimeException e) {
        // No fault of the message's, so it does not count as a delivery.
        Native.putBack(hidden.channel.handle, hidden.id);
        throw e;
      }
      loadAndStart(server, load, delivery);
    } finally {
      Threads.swapClassLoader(previous);
    }
  }

  private SessionLoad loadOf(Session session) throws JMSException {
    if (!(session instanceof PosternSession)
        || !((PosternSession) session).connection.equals(hidden.connection)) {
      throw Errors.illegalState(
          "a ServerSession's session must be of the ConnectionConsumer's connection");
    }
    if (session.getMessageListener() == null) {
      throw Errors.illegalState("a ServerSession's session has no MessageListener");
    }
    return ((PosternSession) session).deliveries.load;
  }

  private void loadAndStart(ServerSession server, SessionLoad load, byte[] first)
      throws NativeException, JMSException {
    Channel channel = hidden.channel;
    try {
      load.add(hidden, first);
      for (int count = 1; count < maxMessages; count++) {
        byte[] next =
            Native.receive(channel.handle, hidden.id, Native.LISTENERS, false, 0, Native.BLOCK);
        if (next == null) {
          break;
        }
        load.add(hidden, next);
      }
      server.start();
    } catch (NativeException | JMSException | RuntimeException e) {
      load.clear();
      channel.await(Native.rollback(channel.handle, hidden.id), null);
      throw e;
    }
  }

  @Override
  public ServerSessionPool getServerSessionPool() throws JMSException {
    hidden.lifetime.checkOpen();
    return pool;
  }

  @Override
  public void close() throws JMSException {
    hidden.close();
  }
}
