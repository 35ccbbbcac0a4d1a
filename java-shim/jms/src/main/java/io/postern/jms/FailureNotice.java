package io.postern.jms;

import jakarta.jms.ExceptionListener;
import jakarta.jms.JMSException;
import org.jspecify.annotations.Nullable;

/** Tells a connection's {@link ExceptionListener}, once, that the connection is finished. */
final class FailureNotice {
  private final PosternConnection connection;
  private @Nullable ExceptionListener listener;
  private @Nullable ClassLoader loader;
  private @Nullable JMSException failure;
  private boolean told;

  FailureNotice(PosternConnection connection) {
    this.connection = connection;
  }

  synchronized @Nullable ExceptionListener listener() {
    return listener;
  }

  /** A listener that comes after the failure is told too, or a pool would keep the connection. */
  synchronized void setListener(@Nullable ExceptionListener listener) {
    this.listener = listener;
    loader = listener == null ? null : Thread.currentThread().getContextClassLoader();
    tell();
  }

  /** Returns whether the connection is finished, and spreads the news if it is. */
  boolean check() {
    try {
      Native.check(connection.channel.handle);
      return false;
    } catch (NativeException e) {
      if (!connection.lifetime.isClosing() && recordIfFirst(Errors.checked(e))) {
        connection.wakeReceivers();
        if (listener() == null) {
          Log.warn("a connection that has no ExceptionListener has failed", e);
        }
      }
      return true;
    }
  }

  private synchronized boolean recordIfFirst(JMSException error) {
    if (failure != null) {
      return false;
    }
    failure = error;
    tell();
    return true;
  }

  private void tell() {
    ExceptionListener target = listener;
    JMSException error = failure;
    if (told || target == null || error == null) {
      return;
    }
    // Not a daemon: the listener may be about to reconnect, with no other thread left running.
    Thread thread = Threads.create("exception-listener", false, () -> call(target, error));
    thread.setContextClassLoader(loader);
    thread.start();
    told = true;
  }

  private static void call(ExceptionListener listener, JMSException failure) {
    try {
      listener.onException(failure);
    } catch (RuntimeException e) {
      Log.warn("an ExceptionListener threw", e);
    }
  }
}
