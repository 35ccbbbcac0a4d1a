package io.postern.benchmark.runner;

import static io.postern.benchmark.plan.Profile.ARTEMIS_TUNED;
import static io.postern.benchmark.plan.Profile.CLASSIC_DEFAULT;
import static io.postern.benchmark.plan.Profile.CLASSIC_TUNED;
import static io.postern.benchmark.plan.Profile.POSTERN;
import static org.assertj.core.api.Assertions.assertThat;

import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Profile;
import io.postern.benchmark.plan.Row;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RankingTest {
  @Test
  void theRunnerUpRunsInFullOnlyIfItIsClose() {
    assertThat(finalists(rates(CLASSIC_TUNED, 100), rates(ARTEMIS_TUNED, 91)))
        .containsExactlyInAnyOrder(CLASSIC_TUNED, ARTEMIS_TUNED);
    assertThat(finalists(rates(CLASSIC_TUNED, 100), rates(ARTEMIS_TUNED, 89)))
        .containsExactly(CLASSIC_TUNED);
  }

  @Test
  void theFavouriteRunsInFullDespiteASlowStart() {
    assertThat(
            finalists(
                rates(ARTEMIS_TUNED, 100), rates(CLASSIC_DEFAULT, 20), rates(CLASSIC_TUNED, 50)))
        .containsExactlyInAnyOrder(ARTEMIS_TUNED, CLASSIC_TUNED);
  }

  @Test
  void theRatioIsToTheMedianOfTheFastestPeer() {
    Outcome outcome =
        stream(rates(POSTERN, 600), rates(ARTEMIS_TUNED, 50), rates(CLASSIC_TUNED, 900, 10, 100));
    assertThat(outcome.ratio(Figure.RATE)).contains(6.0);
    assertThat(verdict(outcome)).isEqualTo("yes");
    assertThat(verdict(stream(rates(POSTERN, 599), rates(CLASSIC_TUNED, 100)))).isEqualTo("no");
  }

  @Test
  void aTargetIsNotMetWithMoreProcessorTimeThanThePeer() {
    Series postern = new Series(POSTERN);
    postern.add(Map.of(Figure.RATE, 900.0, Figure.CPU_US, 1.1));
    assertThat(verdict(stream(postern, rates(CLASSIC_TUNED, 100)))).isEqualTo("no: more CPU");
  }

  @Test
  void aTargetIsNotMetBecauseAPeerFailed() {
    Series failed = rates(CLASSIC_TUNED, 500);
    failed.fail("hung");
    assertThat(verdict(stream(rates(POSTERN, 900), rates(ARTEMIS_TUNED, 50), failed)))
        .isEqualTo("a run failed");
  }

  private static Series rates(Profile profile, double... rates) {
    Series series = new Series(profile);
    for (double rate : rates) {
      series.add(Map.of(Figure.RATE, rate, Figure.CPU_US, 1.0));
    }
    return series;
  }

  private static Iterable<Profile> finalists(Series... screened) {
    return Finalists.choose(Row.STREAM, List.of(screened));
  }

  private static Outcome stream(Series... full) {
    return new Outcome(Row.STREAM, List.of(full), List.of());
  }

  private static String verdict(Outcome outcome) {
    return outcome.verdict(outcome.row().targets.get(0));
  }
}
