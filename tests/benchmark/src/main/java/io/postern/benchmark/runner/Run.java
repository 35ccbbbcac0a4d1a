package io.postern.benchmark.runner;

import io.postern.benchmark.plan.Effort;
import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Profile;
import io.postern.benchmark.plan.Row;
import io.postern.benchmark.plan.Signals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.file.PathUtils;

/**
 * One row on one profile, with a fresh broker, client and data folder, none of which outlives it.
 */
final class Run {
  /** What a run may take beyond its planned time before it counts as hung. */
  private static final long SLACK_MS = 45_000;

  /** Several times what the slowest peer needs to store and return a message. */
  private static final double BACKLOG_MS_PER_MESSAGE = 0.5;

  private static final long SETTLE_MS = 1_000;

  private final Commands commands;
  private final Row row;
  private final Profile profile;
  private final Effort effort;
  private final Path data;
  private final Path log;
  private final long deadlineNs;
  private final Map<Figure, Double> figures = new EnumMap<>(Figure.class);
  private final Deque<Child> children = new ArrayDeque<>();
  private boolean ended;

  Run(Commands commands, Row row, Profile profile, Effort effort, Path log) {
    this.commands = commands;
    this.row = row;
    this.profile = profile;
    this.effort = effort;
    this.log = log;
    data = log.resolveSibling("data");
    long plannedMs =
        row == Row.BACKLOG
            ? (long) (effort.backlog() * BACKLOG_MS_PER_MESSAGE)
            : effort.warmupMs() + effort.measureMs();
    deadlineNs = System.nanoTime() + (plannedMs + SLACK_MS) * 1_000_000;
  }

  Map<Figure, Double> measure() throws RunFailure, InterruptedException {
    Thread onInterrupt = new Thread(this::end);
    Runtime.getRuntime().addShutdownHook(onInterrupt);
    try {
      Files.createDirectory(data);
      switch (row) {
        case STARTUP -> startUp();
        case BACKLOG -> backlog();
        default -> collect(row.isEmbedded() ? startEmbeddedClient() : startClient(startBroker()));
      }
      return figures;
    } catch (IOException fault) {
      throw new RunFailure(fault.toString());
    } finally {
      end();
      Runtime.getRuntime().removeShutdownHook(onInterrupt);
    }
  }

  private void startUp() throws RunFailure, IOException, InterruptedException {
    long startNs = System.nanoTime();
    Child broker = startBroker();
    Child client = start("client", commands.firstSession(profile, awaitUrl(broker)));
    client.await(Signals.FIRST_SESSION);
    figures.put(Figure.FIRST_SESSION_MS, (System.nanoTime() - startNs) / 1e6);
    collect(client);
    Thread.sleep(SETTLE_MS);
    figures.put(Figure.IDLE_MIB, broker.anonymousMib());
  }

  private void backlog() throws RunFailure, IOException, InterruptedException {
    Child broker = startBroker();
    Child client = startClient(broker);
    client.await(Signals.FILLED);
    figures.put(Figure.FULL_MIB, broker.anonymousMib());
    long killNs = System.nanoTime();
    broker.kill();
    Child restarted = startBroker();
    client.tell(awaitUrl(restarted));
    client.tell(Long.toString(restarted.program().pid()));
    client.await(Signals.FIRST_MESSAGE);
    figures.put(Figure.RESTART_MS, (System.nanoTime() - killNs) / 1e6);
    collect(client);
  }

  private Child startBroker() throws RunFailure, IOException {
    return start("broker", commands.broker(profile, row, data));
  }

  private Child startClient(Child broker) throws RunFailure, IOException, InterruptedException {
    String url = awaitUrl(broker);
    return start("client", commands.client(profile, row, effort, url, broker.program().pid()));
  }

  private Child startEmbeddedClient() throws RunFailure, IOException {
    return start("client", commands.embeddedClient(profile, row, effort, data));
  }

  private String awaitUrl(Child broker) throws RunFailure, InterruptedException {
    return profile.remoteUrl(row, broker.await(Signals.LISTENING));
  }

  private void collect(Child client) throws RunFailure, IOException, InterruptedException {
    try {
      for (String line : client.awaitExit()) {
        if (line.startsWith(Signals.FIGURE)) {
          String[] words = line.split(" ", 3);
          figures.put(Figure.valueOf(words[1]), Double.valueOf(words[2]));
        }
      }
    } catch (RunFailure failure) {
      if (System.nanoTime() - deadlineNs >= 0) {
        client.dumpThreads();
      }
      throw failure;
    }
  }

  private synchronized Child start(String role, List<String> command)
      throws RunFailure, IOException {
    if (ended) {
      throw new RunFailure("interrupted");
    }
    Child child = new Child(role, command, log, deadlineNs);
    children.push(child);
    return child;
  }

  private synchronized void end() {
    ended = true;
    try {
      while (!children.isEmpty()) {
        children.pop().stop();
      }
      if (Files.exists(data)) {
        PathUtils.deleteDirectory(data);
      }
      // Or the next run's first sync would pay for this deletion.
      try (FileChannel folder = FileChannel.open(log.resolveSibling("."))) {
        folder.force(true);
      }
    } catch (IOException fault) {
      throw new UncheckedIOException(fault);
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
    }
  }
}
