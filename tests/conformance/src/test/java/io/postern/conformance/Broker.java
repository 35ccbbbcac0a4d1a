package io.postern.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One test's broker: a folder, served by the JVM that connects or by {@code postern serve}. */
final class Broker {
  private static final String READY = "listening on ";

  /** An embedded broker holds on to its folder for a second after its last connection. */
  private static final Executor AFTER_RELEASE =
      CompletableFuture.delayedExecutor(5, TimeUnit.SECONDS);

  private final boolean remote;
  private final Path folder =
      Path.of("target", "brokers", UUID.randomUUID().toString()).toAbsolutePath();
  private final Path config = folder.resolve("postern.xml");
  private String settings = "";
  private List<String> launcher = List.of();
  private Process server;
  private String address;

  Broker(boolean remote) {
    this.remote = remote;
  }

  static String hashPassword(String password) throws IOException {
    Process process = postern(List.of(), "hash-password");
    try (Writer input = process.outputWriter()) {
      input.write(password + "\n");
    }
    return process.inputReader().readLine();
  }

  /** Sets the content of {@code <postern>}. Call it before the first connection. */
  void configure(String xml) {
    settings = xml;
  }

  void configureSpace(String xml) {
    configure("<space name='default'>" + xml + "</space>");
  }

  /**
   * Has {@code postern serve} store on a file system of its own, which ends with it. Says whether
   * this machine allows that.
   */
  boolean storeOnSmallDisk(int mebibytes) throws IOException, InterruptedException {
    Path data = Files.createDirectories(folder.resolve("data"));
    String script = "mount -t tmpfs -o size=" + mebibytes + "m tmpfs \"$0\" && exec \"$@\"";
    launcher = List.of("unshare", "-Urm", "sh", "-c", script, data.toString());
    try {
      return postern(launcher, "--version").waitFor() == 0;
    } catch (IOException noUnshare) {
      return false;
    }
  }

  /** The provider URL, with options written as {@code name=value}. */
  String url(String... options) throws IOException {
    List<String> all = new ArrayList<>(List.of(options));
    if (!remote) {
      all.add("config=" + config());
    }
    String broker = remote ? "tcp://" + address() : "embedded:" + folder.resolve("data");
    return all.isEmpty() ? broker : broker + "?" + String.join("&", all);
  }

  /** Starts {@code postern serve} on the folder, unless it is running. */
  String address() throws IOException {
    if (server == null) {
      server =
          postern(
              launcher,
              "serve",
              "--config",
              config().toString(),
              "--data",
              folder.resolve("data").toString(),
              "--listen",
              "127.0.0.1:0");
      String line = server.inputReader().readLine();
      assertThat(line).as("the first line from postern serve").startsWith(READY);
      address = line.substring(READY.length());
    }
    return address;
  }

  /** Runs a program in another JVM, and then stops the broker in good order. */
  void stopAfter(OtherJvm.Program program) throws Exception {
    OtherJvm.run(url(), program).assertFinished();
    if (server != null) {
      server.destroy();
      assertThat(server.waitFor()).as("the exit status after SIGTERM").isZero();
      server = null;
    }
  }

  /** Runs a program in another JVM, and then ends the broker and that JVM with SIGKILL. */
  void killAfter(OtherJvm.Program program) throws Exception {
    OtherJvm.killAfter(url(), program, this::kill);
  }

  void kill() throws InterruptedException {
    if (server != null) {
      server.destroyForcibly().waitFor();
      server = null;
    }
  }

  void discardFolder() {
    AFTER_RELEASE.execute(
        () -> {
          try (Stream<Path> files = Files.walk(folder)) {
            files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
          } catch (IOException e) {
            // The test never used its broker.
          }
        });
  }

  private Path config() throws IOException {
    if (Files.notExists(config)) {
      Files.createDirectories(folder);
      Files.writeString(config, "<postern>" + settings + "</postern>");
    }
    return config;
  }

  private static Process postern(List<String> launcher, String... arguments) throws IOException {
    String binary = System.getProperty("postern.binary");
    assertThat(binary).as("the system property postern.binary").isNotNull();
    List<String> command = new ArrayList<>(launcher);
    command.add(binary);
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command)
        .redirectError(Redirect.appendTo(Path.of("target", "postern.log").toFile()))
        .start();
  }
}
