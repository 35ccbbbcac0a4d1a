package io.postern.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Runs Java programs in a folder. Every run must end by itself, and must leave nothing in its temp
 * and home folders.
 */
final class Jvm {
  private final Path javaHome;
  private final Path folder;
  private final List<Path> classPath;

  private Jvm(String javaHome, Path folder, List<Path> classPath) {
    this.javaHome = Path.of(javaHome);
    this.folder = folder;
    this.classPath = classPath;
  }

  static Jvm current(Path folder, List<Path> classPath) {
    return new Jvm(System.getProperty("java.home"), folder, classPath);
  }

  static Jvm java8(Path folder, List<Path> classPath) throws Exception {
    String home = System.getenv().getOrDefault("JAVA8_HOME", "");
    String remedy = "this test needs a Java 8: set JAVA8_HOME to its folder";
    if ("true".equals(System.getenv("CI"))) {
      assertThat(home).as(remedy).isNotEmpty();
    }
    assumeFalse(home.isEmpty(), remedy);
    Jvm jvm = new Jvm(home, folder, classPath);
    assertThat(jvm.finish("-version").errors).as("JAVA8_HOME").contains("\"1.8.");
    return jvm;
  }

  /** Returns the standard output of a run that succeeds. */
  String run(String... arguments) throws Exception {
    Outcome outcome = finish(arguments);
    assertThat(outcome.status).as(outcome.toString()).isZero();
    return outcome.output;
  }

  /** Returns the standard error of a run that fails. */
  String fail(String... arguments) throws Exception {
    Outcome outcome = finish(arguments);
    assertThat(outcome.status).as(outcome.toString()).isEqualTo(1);
    return outcome.errors;
  }

  private Outcome finish(String... arguments) throws IOException, InterruptedException {
    Path run = Files.createTempDirectory(folder, "run");
    Path temp = Files.createDirectory(run.resolve("temp"));
    Path output = run.resolve("output");
    Path errors = run.resolve("errors");
    List<String> command = new ArrayList<>();
    command.add(javaHome.resolve("bin/java").toString());
    command.addAll(List.of("-Djava.io.tmpdir=" + temp, "-Duser.home=" + temp));
    command.addAll(List.of("-cp", Dist.join(classPath)));
    command.addAll(List.of(arguments));
    Process process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(output.toFile())
            .redirectError(errors.toFile())
            .start();
    boolean exited = process.waitFor(2, TimeUnit.MINUTES);
    int status = process.destroyForcibly().waitFor();
    Outcome outcome = new Outcome(status, Files.readString(output), Files.readString(errors));
    assertThat(exited).as("the JVM exits by itself: %s", outcome).isTrue();
    assertThat(temp).isEmptyDirectory();
    return outcome;
  }

  private record Outcome(int status, String output, String errors) {}
}
