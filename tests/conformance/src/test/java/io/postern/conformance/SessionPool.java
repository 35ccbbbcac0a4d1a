package io.postern.conformance;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.ServerSession;
import jakarta.jms.ServerSessionPool;
import jakarta.jms.Session;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;

/** A pool such as an application server keeps: each of its sessions runs on a thread of its own. */
final class SessionPool implements ServerSessionPool, AutoCloseable {
  /** What the server does with a message. */
  interface Work {
    void accept(Session session, Message message) throws Exception;
  }

  /** Every message that a session has finished working on. */
  final Inbox done = new Inbox();

  private final BlockingQueue<ServerSession> idle = new LinkedBlockingQueue<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  SessionPool(Connection connection, int mode, int size, Work work) throws JMSException {
    for (int i = 0; i < size; i++) {
      Session session = connection.createSession(mode);
      session.setMessageListener(
          message -> {
            try {
              work.accept(session, message);
              done.onMessage(message);
            } catch (RuntimeException e) {
              throw e;
            } catch (Exception e) {
              done.onException(message, e);
            }
          });
      idle.add(new Pooled(session));
    }
  }

  @Override
  public ServerSession getServerSession() throws JMSException {
    try {
      return idle.take();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new JMSException("interrupted while waiting for a session");
    }
  }

  @Override
  public void close() {
    threads.shutdown();
  }

  private final class Pooled implements ServerSession {
    private final Session session;

    Pooled(Session session) {
      this.session = session;
    }

    @Override
    public Session getSession() {
      return session;
    }

    @Override
    public void start() {
      threads.execute(
          () -> {
            session.run();
            idle.add(this);
          });
    }
  }
}
