package io.postern.benchmark.plan;

/** How the lines start that brokers and clients print for the runner. */
public final class Signals {
  /** A host and port follow. The wording is that of {@code postern serve}. */
  public static final String LISTENING = "listening on ";

  /** The name of a {@link Figure} and its value follow. */
  public static final String FIGURE = "figure ";

  /** The reason follows. */
  public static final String FAILED = "failed: ";

  public static final String FIRST_SESSION = "first session";

  /** The client now reads the restarted broker's URL and process id, a line each. */
  public static final String FILLED = "filled";

  public static final String FIRST_MESSAGE = "first message";

  private Signals() {}
}
