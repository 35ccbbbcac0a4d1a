package io.postern.benchmark.plan;

import static io.postern.benchmark.plan.Provider.ARTEMIS;
import static io.postern.benchmark.plan.Provider.CLASSIC;

import io.postern.benchmark.plan.Target.Ceiling;
import io.postern.benchmark.plan.Target.Ratio;
import java.util.List;

/** A workload and its targets. */
public enum Row {
  STREAM(6, CLASSIC),
  TEXT(4, CLASSIC),
  DURABLE_1(2, CLASSIC),
  DURABLE_16(2, ARTEMIS),
  BATCH(5, ARTEMIS),
  FANOUT(4, CLASSIC),
  SELECTORS(8, CLASSIC),
  RPC(4, CLASSIC),
  EMBEDDED_STREAM(4, CLASSIC),
  EMBEDDED_DURABLE_1(1.8, CLASSIC),
  ASYNC(2.5, ARTEMIS),
  LARGE(2.5, ARTEMIS),
  NEEDLE(20, CLASSIC),
  CHURN(4, CLASSIC),
  PACED_DURABLE(new Ratio(Figure.P99_US, 2)),
  PACED_STREAM(new Ratio(Figure.P99_US, 2)),
  BACKLOG(
      new Ratio(Figure.FILL_RATE, 8),
      new Ratio(Figure.DRAIN_RATE, 5),
      new Ratio(Figure.RESTART_MS, 3),
      new Ceiling(Figure.FULL_MIB, 175)),
  STARTUP(new Ratio(Figure.FIRST_SESSION_MS, 3), new Ceiling(Figure.IDLE_MIB, 10));

  /** How many messages wait in the queue that {@link #NEEDLE} searches. */
  public static final int NEEDLE_DEPTH = 50_000;

  public final List<Target> targets;

  /**
   * The peers that are known to be best here once warm. They reach the full rounds even if a short
   * run, which favours whoever warms up first, ranks them lower.
   */
  public final List<Provider> favourites;

  Row(double timesTheRate, Provider favourite) {
    targets = List.of(new Ratio(Figure.RATE, timesTheRate));
    favourites = List.of(favourite);
  }

  Row(Target... targets) {
    this.targets = List.of(targets);
    favourites = List.of(ARTEMIS, CLASSIC);
  }

  public boolean isEmbedded() {
    return this == EMBEDDED_STREAM || this == EMBEDDED_DURABLE_1;
  }

  /** Whether the row waits on single deliveries, which a batching timer could only hold up. */
  boolean isOneAtATime() {
    return switch (this) {
      case RPC, NEEDLE, CHURN, PACED_DURABLE, PACED_STREAM -> true;
      default -> false;
    };
  }
}
