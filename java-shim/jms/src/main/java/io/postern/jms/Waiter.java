package io.postern.jms;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.JMSException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * One wait of the current thread. It parks and holds no monitor, so it never pins a carrier thread.
 * An interrupt flag would stop the thread from parking, so it is held here and set again on close.
 */
final class Waiter implements AutoCloseable {
  /** An interrupted thread waits this much longer, so a prompt answer is never left in doubt. */
  static final long GRACE_NANOS = MILLISECONDS.toNanos(500);

  private static final long MIN_PAUSE_NANOS = MICROSECONDS.toNanos(20);
  private static final long MAX_PAUSE_NANOS = MILLISECONDS.toNanos(10);

  private static final AtomicLong LAST_ID = new AtomicLong();
  private static final Map<Long, Thread> THREADS = new ConcurrentHashMap<>();

  private final long startNanos = System.nanoTime();
  private long id;
  private boolean interrupted;

  /** Unparks the thread that gave this id to Rust, if it is still waiting. */
  static void wake(long id) {
    LockSupport.unpark(THREADS.get(id));
  }

  long id() {
    if (id == 0) {
      id = LAST_ID.incrementAndGet();
      THREADS.put(id, Thread.currentThread());
    }
    return id;
  }

  long elapsedNanos() {
    return System.nanoTime() - startNanos;
  }

  boolean isInterrupted() {
    interrupted |= Thread.interrupted();
    return interrupted;
  }

  /** Parks until unparked, newly interrupted or out of time, and now and then for no reason. */
  void park(long nanos) {
    if (Thread.interrupted()) {
      interrupted = true;
    } else {
      LockSupport.parkNanos(nanos);
    }
  }

  /**
   * Parks between two looks at another thread, for longer as the wait goes on. Closing and stopping
   * wait this way so that the path of a message need not signal anyone.
   *
   * @throws JMSException if the timeout has passed, or an interruptible wait was interrupted
   */
  void pause(String awaited, long timeoutMs, boolean interruptible) throws JMSException {
    long elapsedNanos = elapsedNanos();
    if (elapsedNanos > MILLISECONDS.toNanos(timeoutMs)) {
      throw Errors.timeout(
          "waited for " + awaited + " longer than the callTimeout of " + timeoutMs + " ms");
    }
    if (interruptible && isInterrupted() && elapsedNanos > GRACE_NANOS) {
      throw Errors.interrupted(awaited);
    }
    park(Math.min(MIN_PAUSE_NANOS + elapsedNanos / 4, MAX_PAUSE_NANOS));
  }

  @Override
  public void close() {
    if (id != 0) {
      THREADS.remove(id);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
