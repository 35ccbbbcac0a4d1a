package io.postern.benchmark.client;

import io.postern.benchmark.client.Producers.Step;
import java.util.ArrayList;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SingleWriterRecorder;

/** Durations in nanoseconds, recorded by each thread on its own. */
final class Latency {
  private static final int DIGITS = 3;

  private final List<SingleWriterRecorder> recorders = new ArrayList<>();

  SingleWriterRecorder recorder() {
    SingleWriterRecorder recorder = new SingleWriterRecorder(DIGITS);
    recorders.add(recorder);
    return recorder;
  }

  /** Only for a step that waits on the broker, beside which reading the clock costs nothing. */
  Step timed(Step step) {
    SingleWriterRecorder recorder = recorder();
    return sequence -> {
      long startNs = System.nanoTime();
      step.run(sequence);
      recorder.recordValue(System.nanoTime() - startNs);
    };
  }

  /** All that was recorded since the last call. */
  Histogram take() {
    Histogram all = new Histogram(DIGITS);
    recorders.forEach(recorder -> all.add(recorder.getIntervalHistogram()));
    return all;
  }
}
