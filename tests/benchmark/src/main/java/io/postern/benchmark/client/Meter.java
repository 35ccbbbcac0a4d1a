package io.postern.benchmark.client;

import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Signals;
import java.util.function.LongSupplier;

/** Measures a rate, and the processor time of this process and the broker's, over an interval. */
final class Meter {
  /** Processor times are per message, and {@code cpuUs} includes {@code brokerCpuUs}. */
  record Interval(double rate, double cpuUs, double brokerCpuUs) {}

  private record Reading(long clientCpuNs, long brokerCpuNs, long messages, long timeNs) {}

  private final long brokerPid;
  private final LongSupplier messages;
  private final Reading start;

  /** Starts the interval. A {@code brokerPid} of 0 says that the broker is in this process. */
  Meter(long brokerPid, LongSupplier messages) {
    this.brokerPid = brokerPid;
    this.messages = messages;
    start = read();
  }

  static void report(Figure figure, double value) {
    System.out.println(Signals.FIGURE + figure.name() + " " + value);
  }

  Interval stop() {
    Reading end = read();
    long count = end.messages - start.messages;
    if (count == 0) {
      throw new CheckFailure("no message arrived while measuring");
    }
    double clientUs = (end.clientCpuNs - start.clientCpuNs) / 1e3 / count;
    double brokerUs = (end.brokerCpuNs - start.brokerCpuNs) / 1e3 / count;
    return new Interval(count * 1e9 / (end.timeNs - start.timeNs), clientUs + brokerUs, brokerUs);
  }

  private Reading read() {
    return new Reading(
        cpuNs(ProcessHandle.current().pid()),
        brokerPid == 0 ? 0 : cpuNs(brokerPid),
        messages.getAsLong(),
        System.nanoTime());
  }

  private static long cpuNs(long pid) {
    return ProcessHandle.of(pid)
        .flatMap(process -> process.info().totalCpuDuration())
        .orElseThrow(() -> new IllegalStateException("process " + pid + " has ended"))
        .toNanos();
  }
}
