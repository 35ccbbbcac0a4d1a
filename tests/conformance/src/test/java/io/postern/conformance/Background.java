package io.postern.conformance;

import static io.postern.conformance.Waiting.MOMENT_MS;
import static io.postern.conformance.Waiting.PATIENCE_MS;
import static io.postern.conformance.Waiting.awaitUntil;
import static io.postern.conformance.Waiting.letPass;

import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** A call on another thread. */
final class Background<T> {
  private final FutureTask<T> task;
  private final Thread thread;

  private Background(Callable<T> call) {
    task = new FutureTask<>(call);
    thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
  }

  static <T> Background<T> call(Callable<T> call) {
    return new Background<>(call);
  }

  static Background<Void> run(OtherJvm.Action action) {
    return call(
        () -> {
          action.run();
          return null;
        });
  }

  /** Asserts that the call blocks, and returns once it has. */
  Background<T> blocked() throws Exception {
    Set<Thread.State> starting = Set.of(Thread.State.NEW, Thread.State.RUNNABLE);
    awaitUntil("the call blocks", () -> !starting.contains(thread.getState()));
    letPass(MOMENT_MS);
    if (task.isDone()) {
      throw new AssertionError("the call did not block, but returned " + task.get());
    }
    return this;
  }

  void interrupt() {
    thread.interrupt();
  }

  T result() throws Exception {
    return task.get(PATIENCE_MS, TimeUnit.MILLISECONDS);
  }
}
