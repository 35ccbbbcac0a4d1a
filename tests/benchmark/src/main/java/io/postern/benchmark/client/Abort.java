package io.postern.benchmark.client;

import io.postern.benchmark.plan.Signals;

/** Ends the run at its first fault, in whichever thread, and tells the runner why. */
public final class Abort implements Thread.UncaughtExceptionHandler {
  @Override
  public void uncaughtException(Thread thread, Throwable fault) {
    because(fault);
  }

  static synchronized void because(Throwable fault) {
    fault.printStackTrace(System.err);
    System.out.println(Signals.FAILED + fault);
    // Not exit: a provider's shutdown hook might wait for this very thread.
    Runtime.getRuntime().halt(1);
  }
}
