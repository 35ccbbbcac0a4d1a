package io.postern.benchmark.plan;

import java.util.List;

/** How long a timed row runs, and how many messages the backlog row stores. */
public record Effort(long warmupMs, long measureMs, int backlog) {
  public static Effort parse(List<String> words) {
    return new Effort(
        Long.parseLong(words.get(0)), Long.parseLong(words.get(1)), Integer.parseInt(words.get(2)));
  }

  public List<String> words() {
    return List.of(Long.toString(warmupMs), Long.toString(measureMs), Integer.toString(backlog));
  }

  /** Enough to rank the peer profiles. */
  public Effort screening() {
    return new Effort(
        Math.min(warmupMs, 3000), Math.min(measureMs, 1000), Math.max(2, backlog / 10));
  }
}
