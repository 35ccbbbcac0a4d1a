package io.postern.benchmark.runner;

import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Profile;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The runs of one profile on one row. One failure voids them all. */
final class Series {
  final Profile profile;
  private final List<Map<Figure, Double>> runs = new ArrayList<>();
  private Optional<String> failure = Optional.empty();

  Series(Profile profile) {
    this.profile = profile;
  }

  /** The peers that have this figure, the best first. */
  static List<Series> rankPeers(List<Series> all, Figure figure) {
    Comparator<Series> rising = Comparator.comparingDouble(series -> series.median(figure));
    return all.stream()
        .filter(series -> series.profile != Profile.POSTERN && series.has(figure))
        .sorted(figure.isRate() ? rising.reversed() : rising)
        .toList();
  }

  void add(Map<Figure, Double> figures) {
    runs.add(figures);
  }

  void fail(String reason) {
    failure = Optional.of(reason);
  }

  Optional<String> failure() {
    return failure;
  }

  int size() {
    return runs.size();
  }

  boolean has(Figure figure) {
    return failure.isEmpty() && sorted(figure).length > 0;
  }

  double median(Figure figure) {
    double[] values = sorted(figure);
    return (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
  }

  double[] sorted(Figure figure) {
    return runs.stream()
        .filter(run -> run.containsKey(figure))
        .mapToDouble(run -> run.get(figure))
        .sorted()
        .toArray();
  }
}
