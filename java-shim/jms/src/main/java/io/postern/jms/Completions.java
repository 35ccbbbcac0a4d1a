package io.postern.jms;

import jakarta.jms.CompletionListener;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A session's asynchronous sends that are not yet complete, and the thread that calls their
 * listeners in the order of sending. The thread comes with the work, and ends soon after it.
 */
final class Completions implements Runnable {
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Channel channel;
  private final Lifetime session;

  /** A send stays here until its listener has returned. */
  private final Queue<Pending> queue = new ConcurrentLinkedQueue<>();

  private final AtomicBoolean running = new AtomicBoolean();
  private volatile @Nullable Thread thread;
  private volatile boolean idle;

  /** A thread in {@link #awaitAll}, to be told early that nothing is left. */
  private volatile @Nullable Thread awaiting;

  Completions(Channel channel, Lifetime session) {
    this.channel = channel;
    this.session = session;
  }

  /** Takes the ticket of a send, which is 0 if there is nothing to wait for. */
  void add(long ticket, Lifetime producer, Message message, CompletionListener listener) {
    queue.add(new Pending(ticket, producer, message, listener));
    if (idle) {
      wake();
    }
    if (!running.get() && running.compareAndSet(false, true)) {
      startThread();
    }
  }

  private void startThread() {
    boolean started = false;
    try {
      Threads.create("completion", false, this).start();
      started = true;
    } finally {
      if (!started) {
        running.set(false);
      }
    }
  }

  void wake() {
    LockSupport.unpark(thread);
  }

  /**
   * Refuses an action that would wait for the very listener that asks for it.
   *
   * @param producer whose listeners are meant, or null for all
   */
  void checkNotInListener(@Nullable Lifetime producer, String action) throws JMSException {
    Pending current = thread == Thread.currentThread() ? queue.peek() : null;
    if (current != null && current.isOf(producer)) {
      throw Errors.illegalState("a CompletionListener must not " + action);
    }
  }

  /** Waits for the sends that one producer, or with null every producer, has made so far. */
  void awaitAll(@Nullable Lifetime producer, boolean interruptible) throws JMSException {
    if (queue.isEmpty() || thread == Thread.currentThread()) {
      return;
    }
    Pending last = null;
    for (Pending pending : queue) {
      if (pending.isOf(producer)) {
        last = pending;
      }
    }
    awaiting = Thread.currentThread();
    try {
      // Each send has a deadline of its own, as a long line of them may rightly take long.
      for (Pending first = queue.peek();
          first != null && last != null && !last.done;
          first = queue.peek()) {
        try (Waiter waiter = new Waiter()) {
          while (!first.done) {
            waiter.pause("a CompletionListener", channel.callTimeoutMs, interruptible);
          }
        }
      }
    } finally {
      awaiting = null;
    }
  }

  @Override
  public void run() {
    do {
      thread = Thread.currentThread();
      try {
        for (Pending next = next(); next != null; next = next()) {
          complete(next);
        }
      } finally {
        thread = null;
        running.set(false);
      }
      // A send that was added just now may have seen this thread as still running.
    } while (!queue.isEmpty() && running.compareAndSet(false, true));
  }

  private @Nullable Pending next() {
    Pending next = queue.peek();
    if (next != null) {
      return next;
    }
    LockSupport.unpark(awaiting);
    idle = true;
    try (Waiter waiter = new Waiter()) {
      while (queue.isEmpty() && !session.isClosed() && waiter.elapsedNanos() < LINGER_NANOS) {
        waiter.park(LINGER_NANOS);
      }
    }
    idle = false;
    return queue.peek();
  }

  private void complete(Pending send) {
    ClassLoader previous = Threads.swapClassLoader(send.loader);
    try {
      JMSException refusal = awaitOutcome(send.ticket);
      // An interrupt that one listener left behind is not meant for the next.
      Thread.interrupted();
      if (refusal == null) {
        send.listener.onCompletion(send.message);
      } else {
        send.listener.onException(send.message, refusal);
      }
    } catch (Throwable e) {
      Log.warn("a CompletionListener threw", e);
    } finally {
      Threads.swapClassLoader(previous);
      queue.remove();
      send.done = true;
    }
  }

  private @Nullable JMSException awaitOutcome(long ticket) {
    try {
      if (ticket != 0) {
        channel.await(ticket, null);
      }
      return null;
    } catch (NativeException e) {
      return Errors.checked(e);
    } catch (JMSException e) {
      return e;
    }
  }

  private static final class Pending {
    final long ticket;
    final Lifetime producer;
    final Message message;
    final CompletionListener listener;
    final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();
    volatile boolean done;

    Pending(long ticket, Lifetime producer, Message message, CompletionListener listener) {
      this.ticket = ticket;
      this.producer = producer;
      this.message = message;
      this.listener = listener;
    }

    boolean isOf(@Nullable Lifetime wanted) {
      return wanted == null || wanted == producer;
    }
  }
}
