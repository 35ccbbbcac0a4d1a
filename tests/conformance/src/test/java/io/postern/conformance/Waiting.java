package io.postern.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** The ways in which tests wait. A slow machine makes them slow, never wrong. */
final class Waiting {
  /** How long to wait for something that must happen. */
  static final long PATIENCE_MS = 30_000;

  /** How long to watch for something that must not happen. */
  static final long MOMENT_MS = 200;

  /** A delay that outlasts any test. */
  static final long HOUR_MS = 3_600_000;

  private Waiting() {}

  static <T> T await(BlockingQueue<T> queue) throws InterruptedException {
    T next = queue.poll(PATIENCE_MS, TimeUnit.MILLISECONDS);
    assertThat(next).as("the awaited call").isNotNull();
    return next;
  }

  static void awaitUntil(String what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      assertThat(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start))
          .as("waiting until " + what)
          .isLessThan(PATIENCE_MS);
      letPass(5);
    }
  }

  /** For when the passing of time is itself what a test needs. */
  static void letPass(long durationMs) {
    try {
      Thread.sleep(durationMs);
    } catch (InterruptedException e) {
      throw new AssertionError("interrupted", e);
    }
  }
}
