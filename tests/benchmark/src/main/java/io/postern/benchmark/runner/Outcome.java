package io.postern.benchmark.runner;

import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Profile;
import io.postern.benchmark.plan.Row;
import io.postern.benchmark.plan.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A row's full rounds, and the short runs that chose its peers. */
record Outcome(Row row, List<Series> full, List<Series> screened) {
  Optional<Series> postern(Figure figure) {
    return full.stream()
        .filter(series -> series.profile == Profile.POSTERN && series.has(figure))
        .findFirst();
  }

  Optional<Series> bestPeer(Figure figure) {
    return Series.rankPeers(full, figure).stream().findFirst();
  }

  boolean failed() {
    return Stream.concat(full.stream(), screened.stream())
        .anyMatch(series -> series.failure().isPresent());
  }

  /** How many times better Postern is than the best peer profile. */
  Optional<Double> ratio(Figure figure) {
    return postern(figure)
        .flatMap(
            postern ->
                bestPeer(figure)
                    .map(peer -> figure.advantage(postern.median(figure), peer.median(figure))));
  }

  /** Whether the target is met; empty if the profiles that ran cannot tell. */
  String verdict(Target target) {
    Figure figure = target.figure();
    if (failed()) {
      // The profile that failed might have been the best.
      return "a run failed";
    }
    if (target instanceof Target.Ceiling ceiling) {
      return postern(figure)
          .map(postern -> postern.median(figure) < ceiling.limit() ? "yes" : "no")
          .orElse("");
    }
    Optional<Double> ratio = ratio(figure);
    if (ratio.isEmpty()) {
      return "";
    }
    if (figure.cost().filter(cost -> costsMore(figure, cost)).isPresent()) {
      return "no: more CPU";
    }
    return ratio.get() >= ((Target.Ratio) target).times() ? "yes" : "no";
  }

  private boolean costsMore(Figure figure, Figure cost) {
    return postern(figure).orElseThrow().median(cost) > bestPeer(figure).orElseThrow().median(cost);
  }
}
