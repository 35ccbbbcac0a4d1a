package io.postern.benchmark.plan;

import java.util.Optional;

/** Something that a run measures. Processor times are per message. */
public enum Figure {
  RATE("messages/s"),
  CPU_US("CPU µs"),
  BROKER_CPU_US("broker CPU µs"),
  P50_US("p50 µs"),
  P99_US("p99 µs"),
  P999_US("p99.9 µs"),
  FILL_RATE("fill/s"),
  FILL_CPU_US("fill CPU µs"),
  DRAIN_RATE("drain/s"),
  DRAIN_CPU_US("drain CPU µs"),
  RESTART_MS("kill to first message ms"),
  FULL_MIB("memory when full MiB"),
  IDLE_MIB("memory when idle MiB"),
  FIRST_SESSION_MS("start to first session ms");

  public final String caption;

  Figure(String caption) {
    this.caption = caption;
  }

  public boolean isRate() {
    return this == RATE || this == FILL_RATE || this == DRAIN_RATE;
  }

  /** How many times better {@code value} is than {@code other}. */
  public double advantage(double value, double other) {
    return isRate() ? value / other : other / value;
  }

  /** The processor time that was spent to reach this figure, if it counts messages. */
  public Optional<Figure> cost() {
    return switch (this) {
      case RATE, P99_US -> Optional.of(CPU_US);
      case FILL_RATE -> Optional.of(FILL_CPU_US);
      case DRAIN_RATE -> Optional.of(DRAIN_CPU_US);
      default -> Optional.empty();
    };
  }
}
