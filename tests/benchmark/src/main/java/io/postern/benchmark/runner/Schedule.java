package io.postern.benchmark.runner;

import static java.util.stream.Collectors.joining;

import io.postern.benchmark.plan.Effort;
import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Labels;
import io.postern.benchmark.plan.Profile;
import io.postern.benchmark.plan.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Runs a row: short runs to rank the peers, then interleaved rounds. Each is saved as it ends. */
record Schedule(
    Commands commands,
    Set<Profile> profiles,
    boolean allProfiles,
    Effort effort,
    int rounds,
    Path folder) {

  Outcome run(Row row) throws IOException, InterruptedException {
    List<Profile> entrants = new ArrayList<>(entrants(row));
    List<Series> screened = new ArrayList<>();
    if (screens(row)) {
      for (Profile peer : peers(row)) {
        Series series = new Series(peer);
        runOnce(row, series, effort.screening(), "short");
        screened.add(series);
      }
      Set<Profile> finalists = Finalists.choose(row, screened);
      entrants.removeIf(profile -> profile != Profile.POSTERN && !finalists.contains(profile));
    }
    List<Series> full = entrants.stream().map(Series::new).toList();
    List<Series> order = new ArrayList<>(full);
    for (int round = 1; round <= rounds; round++) {
      for (Series series : order) {
        if (series.failure().isEmpty()) {
          runOnce(row, series, effort, Integer.toString(round));
        }
      }
      // Nobody always goes first.
      Collections.rotate(order, 1);
    }
    return new Outcome(row, full, screened);
  }

  /** A guess at how long the row takes, if no runner-up joins the full rounds. */
  double estimateSeconds(Row row) {
    int peers = peers(row).size();
    int finalists = screens(row) ? Math.min(peers, row.favourites.size()) : peers;
    double round = finalists * estimateSeconds(row, effort, true);
    if (profiles.contains(Profile.POSTERN)) {
      round += estimateSeconds(row, effort, false);
    }
    return rounds * round
        + (screens(row) ? peers * estimateSeconds(row, effort.screening(), true) : 0);
  }

  private static double estimateSeconds(Row row, Effort effort, boolean peer) {
    double startAndStop = peer ? 2 : 0.5;
    return switch (row) {
      case STARTUP -> startAndStop + 1;
      case BACKLOG -> 2 * startAndStop + effort.backlog() / (peer ? 22_000.0 : 150_000.0);
      default -> startAndStop + (effort.warmupMs() + effort.measureMs()) / 1e3;
    };
  }

  private List<Profile> entrants(Row row) {
    return profiles.stream().filter(profile -> profile.appliesTo(row)).toList();
  }

  private List<Profile> peers(Row row) {
    return entrants(row).stream().filter(profile -> profile != Profile.POSTERN).toList();
  }

  private boolean screens(Row row) {
    return !allProfiles && row != Row.STARTUP && peers(row).size() > 1;
  }

  private void runOnce(Row row, Series series, Effort runEffort, String round)
      throws IOException, InterruptedException {
    List<String> name = List.of(Labels.of(row), Labels.of(series.profile), round);
    Path log = folder.resolve(String.join(".", name) + ".log");
    long startNs = System.nanoTime();
    String summary;
    try {
      Map<Figure, Double> figures =
          new Run(commands, row, series.profile, runEffort, log).measure();
      series.add(figures);
      for (Map.Entry<Figure, Double> figure : figures.entrySet()) {
        save(name, Labels.of(figure.getKey()), figure.getValue().toString());
      }
      summary =
          figures.entrySet().stream()
              .map(figure -> Report.number(figure.getValue()) + " " + figure.getKey().caption)
              .collect(joining(", "));
    } catch (RunFailure failure) {
      String reason = String.valueOf(failure.getMessage());
      series.fail(reason);
      save(name, "failed", reason);
      summary = "FAILED, " + reason + " (see " + log + ")";
    }
    System.err.printf(
        "%s [%.0f s]: %s%n", String.join(" ", name), (System.nanoTime() - startNs) / 1e9, summary);
  }

  private void save(List<String> name, String figure, String value) throws IOException {
    Files.writeString(
        folder.resolve("runs.tsv"),
        String.join("\t", name) + "\t" + figure + "\t" + value + "\n",
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }
}
