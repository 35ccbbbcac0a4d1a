package io.postern.benchmark.runner;

import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Profile;
import io.postern.benchmark.plan.Provider;
import io.postern.benchmark.plan.Row;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Chooses, from their short runs, the peer profiles that run the full rounds. */
final class Finalists {
  private static final double CLOSE = 0.9;

  private Finalists() {}

  static Set<Profile> choose(Row row, List<Series> screened) {
    // A small backlog says little of memory or restart, so only its rates rank.
    List<Figure> figures =
        row == Row.BACKLOG
            ? List.of(Figure.FILL_RATE, Figure.DRAIN_RATE)
            : List.of(row.targets.get(0).figure());
    Set<Profile> finalists = EnumSet.noneOf(Profile.class);
    for (Figure figure : figures) {
      List<Series> ranked = Series.rankPeers(screened, figure);
      ranked.stream()
          .limit(2)
          .filter(
              peer -> figure.advantage(peer.median(figure), ranked.get(0).median(figure)) >= CLOSE)
          .forEach(peer -> finalists.add(peer.profile));
    }
    for (Provider favourite : row.favourites) {
      if (finalists.stream().noneMatch(profile -> profile.provider == favourite)) {
        Series.rankPeers(screened, figures.get(0)).stream()
            .filter(peer -> peer.profile.provider == favourite)
            .findFirst()
            .ifPresent(peer -> finalists.add(peer.profile));
      }
    }
    return finalists;
  }
}
