package io.postern.benchmark.runner;

/** A run that gave no figures. */
final class RunFailure extends Exception {
  private static final long serialVersionUID = 1;

  RunFailure(String reason) {
    super(reason);
  }
}
