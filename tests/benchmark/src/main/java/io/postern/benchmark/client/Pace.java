package io.postern.benchmark.client;

import java.util.concurrent.locks.LockSupport;

/** A timetable of 1,000 sends a second, which does not slip when a send is late. */
final class Pace {
  private static final long PERIOD_NS = 1_000_000;

  private volatile long firstNs;

  void awaitTurn(long sequence) {
    if (sequence == 0) {
      firstNs = System.nanoTime();
    }
    for (long lateNs = lateNs(sequence); lateNs < 0; lateNs = lateNs(sequence)) {
      LockSupport.parkNanos(-lateNs);
    }
  }

  /** The time since this message was meant to be sent. */
  long lateNs(long sequence) {
    return System.nanoTime() - firstNs - sequence * PERIOD_NS;
  }
}
