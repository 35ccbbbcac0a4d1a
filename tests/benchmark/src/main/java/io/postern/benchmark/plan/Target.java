package io.postern.benchmark.plan;

/** What Postern should reach on one figure. */
public sealed interface Target {
  Figure figure();

  /** At least this many times better than the best peer profile. */
  record Ratio(Figure figure, double times) implements Target {}

  /** Below this value, whatever the peers do. */
  record Ceiling(Figure figure, double limit) implements Target {}
}
