package io.postern.benchmark.runner;

import static java.util.stream.Collectors.joining;

import io.postern.benchmark.plan.Effort;
import io.postern.benchmark.plan.Labels;
import io.postern.benchmark.plan.Profile;
import io.postern.benchmark.plan.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** The benchmark's command line. It exits with 1 if a run failed, but not for a missed target. */
@Command(
    name = "tests/benchmark/run",
    description = "Measures Postern, ActiveMQ Artemis and ActiveMQ Classic side by side.",
    sortOptions = false,
    abbreviateSynopsis = true)
public final class Benchmark implements Callable<Integer> {
  private static final Set<Row> CORE = EnumSet.range(Row.STREAM, Row.EMBEDDED_STREAM);

  @Parameters(
      paramLabel = "ROW",
      split = ",",
      description = "Rows by name, or 'core' for the first nine. Default: all.")
  private List<String> rowNames = new ArrayList<>();

  @Option(
      names = "--only",
      paramLabel = "NAME",
      split = ",",
      description = "Providers or profiles to run. Default: all.")
  private List<String> profileNames = new ArrayList<>();

  @Option(names = "--all-profiles", description = "Run every profile in full, with no short runs.")
  private boolean allProfiles;

  @Option(names = "--rounds", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
  private int rounds = 3;

  @Option(names = "--warmup", paramLabel = "SECONDS", description = "Default: ${DEFAULT-VALUE}.")
  private double warmupS = 10;

  @Option(
      names = "--seconds",
      paramLabel = "SECONDS",
      description = "Time measured after the warm-up. Default: ${DEFAULT-VALUE}.")
  private double measureS = 3;

  @Option(
      names = "--backlog",
      paramLabel = "N",
      description = "Messages in the backlog row. Default: ${DEFAULT-VALUE}.")
  private int backlog = 1_000_000;

  @Mixin private Commands commands = new Commands();

  @Option(names = "--help", usageHelp = true, description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    System.exit(new CommandLine(new Benchmark()).execute(args));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Set<Row> rows =
        select(Row.class, rowNames, row -> CORE.contains(row) ? "core" : Labels.of(row));
    Set<Profile> profiles =
        select(Profile.class, profileNames, profile -> Labels.of(profile.provider));
    rows.removeIf(row -> profiles.stream().noneMatch(profile -> profile.appliesTo(row)));
    require(!rows.isEmpty(), "None of these profiles can run these rows.");
    require(
        rounds > 0 && warmupS >= 0 && measureS >= 0.1 && backlog > 0,
        "--rounds and --backlog must be at least 1, --warmup 0 and --seconds 0.1.");
    require(
        !profiles.contains(Profile.POSTERN) || Files.isExecutable(commands.postern()),
        commands.postern() + " is missing: run 'make dist', or give --dist.");

    Effort effort = new Effort(Math.round(warmupS * 1e3), Math.round(measureS * 1e3), backlog);
    Path folder = createFolder();
    Schedule schedule = new Schedule(commands, profiles, allProfiles, effort, rounds, folder);
    System.err.printf(
        "About %.0f min, and more where peers are close. Results and logs: %s%n",
        Math.ceil(rows.stream().mapToDouble(schedule::estimateSeconds).sum() / 60), folder);
    List<Outcome> outcomes = new ArrayList<>();
    for (Row row : rows) {
      outcomes.add(schedule.run(row));
      Files.writeString(folder.resolve("report.md"), Report.of(outcomes, effort, rounds));
    }
    System.out.print(Report.of(outcomes, effort, rounds));
    return outcomes.stream().anyMatch(Outcome::failed) ? 1 : 0;
  }

  /** The constants that are named, on their own or by their group; all of them if none is. */
  private <E extends Enum<E>> Set<E> select(
      Class<E> type, List<String> names, Function<E, String> group) {
    Set<E> all = EnumSet.allOf(type);
    Set<E> selected = EnumSet.noneOf(type);
    for (String name : names) {
      List<E> named =
          all.stream()
              .filter(each -> name.equals(Labels.of(each)) || name.equals(group.apply(each)))
              .toList();
      require(
          !named.isEmpty(),
          "'" + name + "' is not one of " + all.stream().map(Labels::of).collect(joining(", ")));
      selected.addAll(named);
    }
    return names.isEmpty() ? all : selected;
  }

  private void require(boolean condition, String complaint) {
    if (!condition) {
      throw new ParameterException(new CommandLine(this), complaint);
    }
  }

  private static Path createFolder() throws IOException {
    String now =
        LocalDateTime.now(ZoneId.systemDefault())
            .format(DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss.SSS"));
    return Files.createDirectories(Commands.HOME.resolve("target/results").resolve(now));
  }
}
