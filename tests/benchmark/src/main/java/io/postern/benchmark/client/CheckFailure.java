package io.postern.benchmark.client;

/** The provider did not deliver what was sent. */
final class CheckFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  CheckFailure(String fault) {
    super(fault);
  }

  CheckFailure(long stamp, String fault) {
    this(
        "message " + Stamp.sequence(stamp) + " of producer " + Stamp.producer(stamp) + " " + fault);
  }
}
