package io.postern.benchmark.client;

import jakarta.jms.CompletionListener;
import jakarta.jms.Message;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Holds one asynchronous producer to a window of unconfirmed sends. */
final class Confirmations implements CompletionListener {
  private static final int WINDOW = 1_000;

  /** A full window waits for this much room, so that not every confirmation wakes the producer. */
  private static final int ROOM = 100;

  private final AtomicLong confirmed = new AtomicLong();
  private volatile Thread producer = Thread.currentThread();
  private volatile long wakeAt;
  private long limit = WINDOW;

  /** Returns when the message with this sequence number may be sent. */
  void admit(long sequence) {
    if (sequence < limit) {
      return;
    }
    producer = Thread.currentThread();
    wakeAt = sequence - WINDOW + ROOM;
    while (confirmed.get() < wakeAt) {
      LockSupport.park(this);
    }
    limit = confirmed.get() + WINDOW;
  }

  @Override
  public void onCompletion(Message message) {
    if (confirmed.incrementAndGet() == wakeAt) {
      LockSupport.unpark(producer);
    }
  }

  @Override
  public void onException(Message message, Exception fault) {
    Abort.because(fault);
  }
}
