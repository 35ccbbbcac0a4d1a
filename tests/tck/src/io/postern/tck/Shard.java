package io.postern.tck;

import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A broker and a {@link Worker}, which run tests one after another until one fails. */
final class Shard {
  /** The TCK's user name, and its password. */
  static final String LOGIN = "j2ee";

  private static final String READY = "listening on ";

  private final Options options;
  private final Path log;
  private final Deque<Process> processes = new ArrayDeque<>();

  Shard(Options options, Path folder) {
    this.options = options;
    this.log = folder.resolve("output.log");
  }

  /** The command for a JVM that has the runner, Postern and the TCK on its class path. */
  static List<String> java(Options options, Class<?> main, String... flags) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    // Many of these run at once, and mostly wait.
    command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx256m"));
    command.add("--enable-native-access=ALL-UNNAMED");
    command.addAll(List.of(flags));
    String classPath =
        String.join(
            File.pathSeparator,
            System.getProperty("java.class.path"),
            options.dist().resolve("lib/jakarta/*").toString(),
            options.classPath());
    command.addAll(List.of("-cp", classPath, main.getName()));
    return command;
  }

  void start(Transport transport, Path config) throws IOException, InterruptedException {
    Path data = log.resolveSibling("data");
    String broker =
        switch (transport) {
          case EMBEDDED -> "embedded:" + data + "?config=" + config + "&";
          case TCP -> "tcp://" + serve(config, data) + "?";
        };
    launch(
        java(
            options,
            Worker.class,
            "-Djava.naming.factory.initial=" + RecordingContextFactory.class.getName(),
            "-Djava.naming.provider.url=" + broker + "user=" + LOGIN + "&password=" + LOGIN,
            "-Duser=" + LOGIN,
            "-Dpassword=" + LOGIN,
            "-Djms_timeout=10000",
            "-Dplatform.mode=standalone",
            "-Dvehicle=standalone"));
  }

  boolean passes(String test) throws IOException, InterruptedException {
    Files.writeString(log, test + "\n");
    Process worker = processes.element();
    try {
      Writer names = worker.outputWriter();
      names.write(test + "\n");
      names.flush();
      if (readLine(worker).equals(Worker.PASSED)) {
        return true;
      }
    } catch (IOException e) {
      Files.writeString(log, e.getMessage() + "\n", StandardOpenOption.APPEND);
    }
    return false;
  }

  /** Ends the processes, and returns what they wrote since the last test began. */
  byte[] stop() throws IOException, InterruptedException {
    for (Process process : processes) {
      if (process == processes.element()) {
        process.getOutputStream().close();
        process.waitFor(10, TimeUnit.SECONDS);
      }
      process.destroyForcibly().waitFor();
    }
    return Files.readAllBytes(log);
  }

  private String serve(Path config, Path data) throws IOException, InterruptedException {
    Process broker =
        launch(
            List.of(
                options.binary().toString(),
                "serve",
                "--config",
                config.toString(),
                "--data",
                data.toString(),
                "--listen",
                "127.0.0.1:0"));
    try {
      String line = readLine(broker);
      if (!line.startsWith(READY)) {
        throw new IOException("it printed '" + line + "'");
      }
      return line.substring(READY.length());
    } catch (IOException e) {
      throw new IOException(
          "the broker did not start: " + e.getMessage() + "\n" + Files.readString(log), e);
    }
  }

  private Process launch(List<String> command) throws IOException {
    processes.push(
        new ProcessBuilder(command).redirectError(Redirect.appendTo(log.toFile())).start());
    return processes.element();
  }

  private String readLine(Process process) throws IOException, InterruptedException {
    FutureTask<String> reading = new FutureTask<>(process.inputReader()::readLine);
    new Thread(reading).start();
    try {
      String line = reading.get(options.timeLimit().toSeconds(), TimeUnit.SECONDS);
      if (line == null) {
        throw new IOException("the process ended with status " + process.waitFor());
      }
      return line;
    } catch (TimeoutException e) {
      throw new IOException("no answer within " + options.timeLimit().toSeconds() + " s", e);
    } catch (ExecutionException e) {
      throw new IOException(e.getCause());
    }
  }
}
