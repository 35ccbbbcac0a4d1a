package io.postern.benchmark.runner;

import io.postern.benchmark.plan.Effort;
import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Labels;
import io.postern.benchmark.plan.Row;
import io.postern.benchmark.plan.Target;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Writes outcomes as Markdown: every profile's figures, then Postern against its targets. */
final class Report {
  private final StringBuilder text = new StringBuilder();

  private Report() {}

  static String of(List<Outcome> outcomes, Effort effort, int rounds) {
    Report report = new Report();
    report.method(effort, rounds);
    report.header(
        "row",
        "profile",
        "runs",
        "figure",
        "median",
        "range",
        "p50 µs",
        "p99 µs",
        "p99.9 µs",
        "CPU µs");
    outcomes.forEach(report::profiles);
    report.header(
        "row",
        "figure",
        "Postern",
        "best peer",
        "its profile",
        "ratio",
        "target",
        "CPU µs",
        "peer's",
        "met");
    for (Outcome outcome : outcomes) {
      outcome.row().targets.forEach(target -> report.target(outcome, target));
    }
    return report.text.toString();
  }

  /** Three significant digits. */
  static String number(double value) {
    return new DecimalFormat("#,##0.####", DecimalFormatSymbols.getInstance(Locale.ROOT))
        .format(BigDecimal.valueOf(value).round(new MathContext(3)));
  }

  private void method(Effort effort, int rounds) {
    text.append(
        "Rounds: %d. A run is %s (a short one: %s).\n"
            .formatted(rounds, describe(effort), describe(effort.screening())));
    text.append(
        "Java %s on %d cores. CPU is the processor time of client and broker per message.\n"
            .formatted(Runtime.version(), Runtime.getRuntime().availableProcessors()));
  }

  private static String describe(Effort effort) {
    return "%s s of warm-up and %s s measured, or a backlog of %s"
        .formatted(
            number(effort.warmupMs() / 1e3),
            number(effort.measureMs() / 1e3),
            number(effort.backlog()));
  }

  private void profiles(Outcome outcome) {
    for (Series series : outcome.full()) {
      profile(outcome.row(), series, Integer.toString(series.size()));
    }
    for (Series series : outcome.screened()) {
      if (outcome.full().stream().noneMatch(full -> full.profile == series.profile)) {
        profile(outcome.row(), series, "1 short");
      }
    }
  }

  private void profile(Row row, Series series, String runs) {
    List<String> name = List.of(Labels.of(row), Labels.of(series.profile));
    if (series.failure().isPresent()) {
      line(name, List.of("FAILED", series.failure().get().replace("|", "\\|")));
      return;
    }
    for (Target target : row.targets) {
      Figure figure = target.figure();
      double[] values = series.sorted(figure);
      List<String> cells = new ArrayList<>(List.of(runs, figure.caption, median(series, figure)));
      cells.add(
          values.length == 1 ? "" : number(values[0]) + " to " + number(values[values.length - 1]));
      Stream.of(Figure.P50_US, Figure.P99_US, Figure.P999_US)
          .forEach(percentile -> cells.add(median(series, percentile)));
      cells.add(cost(series, figure));
      line(name, cells);
    }
  }

  private void target(Outcome outcome, Target target) {
    Figure figure = target.figure();
    Optional<Series> postern = outcome.postern(figure);
    Optional<Series> peer = outcome.bestPeer(figure);
    line(
        List.of(Labels.of(outcome.row()), figure.caption),
        List.of(
            postern.map(series -> median(series, figure)).orElse(""),
            peer.map(series -> median(series, figure)).orElse(""),
            peer.map(series -> Labels.of(series.profile)).orElse(""),
            outcome.ratio(figure).map(Report::ratio).orElse(""),
            target instanceof Target.Ceiling ceiling
                ? "under " + number(ceiling.limit())
                : number(((Target.Ratio) target).times()) + "x",
            postern.map(series -> cost(series, figure)).orElse(""),
            peer.map(series -> cost(series, figure)).orElse(""),
            outcome.verdict(target)));
  }

  /** Rounded down, so that a near miss never reads as the target. */
  private static String ratio(double ratio) {
    return BigDecimal.valueOf(ratio).setScale(2, RoundingMode.DOWN) + "x";
  }

  private static String cost(Series series, Figure figure) {
    return figure.cost().map(cost -> median(series, cost)).orElse("");
  }

  private static String median(Series series, Figure figure) {
    return series.has(figure) ? number(series.median(figure)) : "";
  }

  private void header(String... captions) {
    text.append('\n');
    line(List.of(captions), List.of());
    line(Collections.nCopies(captions.length, "---"), List.of());
  }

  private void line(List<String> first, List<String> rest) {
    Stream.concat(first.stream(), rest.stream())
        .forEach(cell -> text.append("| ").append(cell).append(' '));
    text.append("|\n");
  }
}
