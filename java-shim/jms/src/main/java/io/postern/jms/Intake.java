package io.postern.jms;

import jakarta.jms.JMSException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Where one thread takes deliveries from Rust: a consumer's receives, or a session's listeners.
 *
 * <p>The thread says that it is inside before it looks whether it may take anything. Whoever stops
 * or closes says so first, and then waits until the thread is outside. So one always sees the
 * other. A parked thread is outside.
 */
final class Intake {
  static final long FOREVER = Long.MAX_VALUE;

  private static final String AWAITED = "a message listener to return";

  /** Only one parked thread is woken, but some applications receive on a session from several. */
  private static final long RECHECK_NANOS = TimeUnit.SECONDS.toNanos(1);

  // The positions that are not the id of the consumer whose listener is running.
  private static final int OUTSIDE = 0;
  private static final int TAKING = -1;

  private final PosternConnection connection;
  private final long handle;
  private final int session;
  private final int consumer;
  private final Lifetime lifetime;
  private final AtomicInteger position = new AtomicInteger(OUTSIDE);

  /** While this is above 0, nothing is taken. */
  private final AtomicInteger holds = new AtomicInteger();

  private volatile @Nullable Thread parked;

  Intake(PosternSession session, int consumer, Lifetime lifetime) {
    connection = session.connection;
    handle = connection.channel.handle;
    this.session = session.id;
    this.consumer = consumer;
    this.lifetime = lifetime;
  }

  /**
   * Takes a delivery, and then stays inside until {@link #leave}.
   *
   * @return null if the time is up, or closing has begun
   */
  byte @Nullable [] take(boolean consumed, long timeoutNanos) throws NativeException, JMSException {
    if (timeoutNanos == 0) {
      return attempt(consumed, 0, Native.BLOCK);
    }
    long startNanos = timeoutNanos == FOREVER ? 0 : System.nanoTime();
    byte[] delivery = attempt(consumed, Threads.isVirtual() ? 0 : timeoutNanos, Native.BLOCK);
    return delivery != null ? delivery : parkFor(consumed, startNanos, timeoutNanos);
  }

  private byte @Nullable [] parkFor(boolean consumed, long startNanos, long timeoutNanos)
      throws NativeException, JMSException {
    parked = Thread.currentThread();
    try (Waiter waiter = new Waiter()) {
      while (!lifetime.isClosing()) {
        long leftNanos =
            timeoutNanos == FOREVER ? FOREVER : timeoutNanos - (System.nanoTime() - startNanos);
        if (leftNanos <= 0) {
          break;
        }
        if (waiter.isInterrupted()) {
          throw Errors.interrupted("a message");
        }
        byte[] delivery = attempt(consumed, leftNanos, waiter.id());
        if (delivery != null) {
          return delivery;
        }
        waiter.park(Math.min(leftNanos, RECHECK_NANOS));
      }
      return null;
    } finally {
      parked = null;
    }
  }

  private byte @Nullable [] attempt(boolean consumed, long timeoutNanos, long waiter)
      throws NativeException {
    position.set(TAKING);
    byte[] delivery = null;
    try {
      if (connection.isStarted() && holds.get() == 0 && !lifetime.isClosing()) {
        delivery = Native.receive(handle, session, consumer, consumed, timeoutNanos / 1000, waiter);
      } else {
        Native.check(handle);
      }
      return delivery;
    } finally {
      if (delivery == null) {
        leave();
      }
    }
  }

  /** Says that the thread has gone on to run the listener of this consumer. */
  void enterListener(int consumer) {
    position.lazySet(consumer);
  }

  boolean isInListener(int consumer) {
    return position.get() == consumer;
  }

  void leave() {
    position.lazySet(OUTSIDE);
  }

  /** Makes the thread look again whether it may take anything. */
  void wake() {
    if (position.get() == TAKING) {
      Native.wake(handle, session);
    }
    LockSupport.unpark(parked);
  }

  /** Waits until the thread is outside, unless the connection is started again first. */
  void awaitOutside(Waiter waiter) throws JMSException {
    while (position.get() != OUTSIDE && (lifetime.isClosing() || !connection.isStarted())) {
      wake();
      waiter.pause(AWAITED, connection.channel.callTimeoutMs, !lifetime.isClosing());
    }
  }

  /**
   * Waits until the thread cannot be holding a delivery for a consumer that no longer listens.
   *
   * @param throughListener whether also to wait for that consumer's listener, if it is running
   */
  void awaitPast(int consumer, boolean throughListener) throws JMSException {
    holds.incrementAndGet();
    try (Waiter waiter = new Waiter()) {
      for (int at = position.get();
          at == TAKING || (throughListener && at == consumer);
          at = position.get()) {
        wake();
        waiter.pause(AWAITED, connection.channel.callTimeoutMs, false);
      }
    } finally {
      holds.decrementAndGet();
      LockSupport.unpark(parked);
    }
  }
}
