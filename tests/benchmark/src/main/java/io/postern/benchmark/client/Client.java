package io.postern.benchmark.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.postern.benchmark.plan.Effort;
import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Row;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import org.HdrHistogram.Histogram;

/**
 * The JMS program that every provider runs: {@code CONTEXT_FACTORY URL BROKER_PID ROW WARMUP_MS
 * MEASURE_MS BACKLOG}. Its figures count only if it exits with 0, after checking all it received.
 */
public final class Client {
  private Client() {}

  public static void main(String[] args) throws Exception {
    Thread.currentThread().setUncaughtExceptionHandler(new Abort());
    Jndi jndi = Jndi.lookUp(args[0], args[1]);
    long brokerPid = Long.parseLong(args[2]);
    Row row = Row.valueOf(args[3]);
    Effort effort = Effort.parse(List.of(args).subList(4, args.length));
    if (row == Row.BACKLOG) {
      Backlog backlog = new Backlog(effort.backlog());
      backlog.fill(jndi, brokerPid);
      BufferedReader runner = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      backlog.drain(Jndi.lookUp(args[0], runner.readLine()), Long.parseLong(runner.readLine()));
    } else {
      runTimed(jndi, brokerPid, row, effort);
    }
    System.exit(0);
  }

  private static void runTimed(Jndi jndi, long brokerPid, Row row, Effort effort) throws Exception {
    Latency latency = new Latency();
    Connections connections = new Connections(jndi.factory());
    Producers producers = new Workloads(jndi, connections, latency).setUp(row);
    connections.start();
    producers.start();
    Thread.sleep(effort.warmupMs());
    Meter meter = new Meter(brokerPid, producers::deliveries);
    latency.take();
    Thread.sleep(effort.measureMs());
    report(meter.stop(), latency.take());
    producers.stop();
    connections.close();
    producers.verify();
  }

  private static void report(Meter.Interval interval, Histogram latencyNs) {
    Meter.report(Figure.RATE, interval.rate());
    Meter.report(Figure.CPU_US, interval.cpuUs());
    if (interval.brokerCpuUs() > 0) {
      Meter.report(Figure.BROKER_CPU_US, interval.brokerCpuUs());
    }
    if (latencyNs.getTotalCount() > 0) {
      Meter.report(Figure.P50_US, latencyNs.getValueAtPercentile(50) / 1e3);
      Meter.report(Figure.P99_US, latencyNs.getValueAtPercentile(99) / 1e3);
      Meter.report(Figure.P999_US, latencyNs.getValueAtPercentile(99.9) / 1e3);
    }
  }
}
