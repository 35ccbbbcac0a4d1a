package io.postern.benchmark.runner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.postern.benchmark.plan.Signals;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A broker or client process. Its output goes to a log, and no wait outlasts its deadline. */
final class Child {
  /** Time for a profiler to write its recording. */
  private static final int GRACE_S = 10;

  private final String role;
  private final Path log;
  private final long deadlineNs;
  private final Process process;

  /** Standard output, ended by an empty element. */
  private final BlockingQueue<Optional<String>> unread = new LinkedBlockingQueue<>();

  private final List<String> read = new ArrayList<>();

  Child(String role, List<String> command, Path log, long deadlineNs) throws IOException {
    this.role = role;
    this.log = log;
    this.deadlineNs = deadlineNs;
    log(String.join(" ", command));
    process = new ProcessBuilder(command).redirectError(Redirect.appendTo(log.toFile())).start();
    Thread reader = new Thread(this::readOutput, role);
    reader.setDaemon(true);
    reader.start();
  }

  /** Waits for a line that starts with {@code signal}, and returns the rest of it. */
  String await(String signal) throws RunFailure, InterruptedException {
    for (Optional<String> line = next(); line.isPresent(); line = next()) {
      if (line.get().startsWith(signal)) {
        return line.get().substring(signal.length());
      }
    }
    throw new RunFailure(
        "the %s exited with %d before '%s'".formatted(role, exitCode(), signal.strip()));
  }

  /** Waits for a clean exit, and returns all the output. */
  List<String> awaitExit() throws RunFailure, InterruptedException {
    while (next().isPresent()) {
      // Each line is kept as it is read.
    }
    if (exitCode() != 0) {
      throw new RunFailure("the " + role + " exited with " + exitCode());
    }
    return read;
  }

  void tell(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** The program itself, which under a command prefix is a descendant of the process. */
  ProcessHandle program() {
    return process.descendants().reduce(process.toHandle(), (parent, child) -> child);
  }

  double anonymousMib() throws IOException, RunFailure {
    for (String line : Files.readAllLines(Path.of("/proc/" + program().pid() + "/status"))) {
      if (line.startsWith("RssAnon:")) {
        return Long.parseLong(line.replaceAll("\\D", "")) / 1024.0;
      }
    }
    throw new RunFailure("the " + role + " has ended");
  }

  void kill() throws InterruptedException {
    program().destroyForcibly();
    reap();
  }

  void stop() throws InterruptedException {
    if (process.isAlive()) {
      program().destroy();
      reap();
    }
  }

  /** Adds a JVM's stacks to the log, if it is still running. */
  void dumpThreads() throws IOException, InterruptedException {
    if (process.isAlive()) {
      Process jcmd =
          new ProcessBuilder(
                  Commands.jdkTool("jcmd"), Long.toString(program().pid()), "Thread.print")
              .redirectErrorStream(true)
              .redirectOutput(Redirect.appendTo(log.toFile()))
              .start();
      jcmd.waitFor(GRACE_S, SECONDS);
      jcmd.destroyForcibly();
    }
  }

  private void reap() throws InterruptedException {
    if (!process.waitFor(GRACE_S, SECONDS)) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly().waitFor(GRACE_S, SECONDS);
    }
  }

  private int exitCode() throws RunFailure, InterruptedException {
    if (!process.waitFor(deadlineNs - System.nanoTime(), NANOSECONDS)) {
      throw hung();
    }
    return process.exitValue();
  }

  private Optional<String> next() throws RunFailure, InterruptedException {
    Optional<String> line = unread.poll(deadlineNs - System.nanoTime(), NANOSECONDS);
    if (line == null) {
      throw hung();
    }
    if (line.isPresent() && line.get().startsWith(Signals.FAILED)) {
      throw new RunFailure(role + " " + line.get());
    }
    line.ifPresent(read::add);
    return line;
  }

  private RunFailure hung() {
    return new RunFailure("hung: the " + role + " did not finish in time");
  }

  private void readOutput() {
    try (BufferedReader output = process.inputReader(UTF_8)) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        unread.add(Optional.of(line));
        log(line);
      }
    } catch (IOException fault) {
      throw new UncheckedIOException(fault);
    } finally {
      unread.add(Optional.empty());
    }
  }

  private void log(String line) throws IOException {
    Files.writeString(
        log, role + ": " + line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
  }
}
