package io.postern.jms;

import jakarta.jms.JMSException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that runs a session's listeners, one at a time. It starts with the first listener, and
 * keeps the JVM alive until the session is closed or its connection fails.
 */
final class Dispatcher implements Runnable {
  /** What is done with the deliveries of one consumer. */
  interface Target {
    void deliver(byte[] delivery) throws NativeException, JMSException;
  }

  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

  final Intake intake;
  private final PosternSession session;
  private final Map<Integer, Target> targets = new ConcurrentHashMap<>();
  private volatile @Nullable Thread thread;

  Dispatcher(PosternSession session) {
    this.session = session;
    intake = new Intake(session, Native.LISTENERS, session.lifetime);
  }

  boolean isCurrentThread() {
    return thread == Thread.currentThread();
  }

  synchronized void add(int consumer, Target target) throws NativeException {
    if (thread == null) {
      Thread created = Threads.create("listener", false, this);
      created.start();
      thread = created;
    }
    targets.put(consumer, target);
    Native.listen(session.channel.handle, consumer, true);
  }

  /**
   * Ends the deliveries to a consumer's target, if it has one.
   *
   * @param awaitListener whether to wait for a call that is in progress on another thread
   */
  void remove(int consumer, boolean awaitListener) throws JMSException {
    try {
      if (targets.containsKey(consumer)) {
        Native.listen(session.channel.handle, consumer, false);
      }
    } catch (NativeException e) {
      session.channel.throwUnlessGone(e);
    } finally {
      forget(consumer, awaitListener);
    }
  }

  private void forget(int consumer, boolean awaitListener) throws JMSException {
    try {
      if (!isCurrentThread() && (targets.containsKey(consumer) || intake.isInListener(consumer))) {
        intake.awaitPast(consumer, awaitListener);
      }
    } finally {
      targets.remove(consumer);
    }
  }

  /** Cuts short a wait, the one after an error too. */
  void wake() {
    intake.wake();
    LockSupport.unpark(thread);
  }

  @Override
  public void run() {
    while (!session.lifetime.isClosing()) {
      try {
        dispatchOne();
      } catch (NativeException | JMSException | RuntimeException | Error e) {
        if (session.lifetime.isClosing() || session.connection.failureNotice.check()) {
          return;
        }
        if (!Thread.interrupted()) {
          Log.warn("delivery to a listener failed, and goes on in a second", e);
          LockSupport.parkNanos(RETRY_NANOS);
        }
      }
    }
  }

  private void dispatchOne() throws NativeException, JMSException {
    byte[] delivery = intake.take(false, Intake.FOREVER);
    if (delivery == null) {
      return;
    }
    try {
      int consumer = Decoder.intAt(delivery, Format.CONSUMER_AT);
      // Before the intake moves on, because then the target may be removed.
      Target target = Objects.requireNonNull(targets.get(consumer));
      intake.enterListener(consumer);
      // An interrupt that one call of a listener left behind is not meant for the next.
      Thread.interrupted();
      target.deliver(delivery);
    } finally {
      intake.leave();
    }
  }
}
