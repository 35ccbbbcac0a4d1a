package io.postern.conformance;

import static io.postern.conformance.Waiting.HOUR_MS;
import static io.postern.conformance.Waiting.PATIENCE_MS;
import static io.postern.conformance.Waiting.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import io.postern.jms.PosternConnectionFactory;
import jakarta.jms.ConnectionFactory;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a lambda in a JVM of its own, which can die without taking the tests along. */
final class OtherJvm {
  /** The exit status after {@link #halt}. */
  static final int HALTED = 42;

  private static final String RETURNED = "the program returned";

  /** It is serialized, so it may use static members only. */
  interface Program extends Serializable {
    void run(ConnectionFactory factory) throws Exception;
  }

  interface Action {
    void run() throws Exception;
  }

  /** How the JVM ended, and what it printed. */
  record Outcome(int status, List<String> lines) {
    void assertFinished() {
      assertThat(status).as("exit status, after %s", lines).isZero();
    }

    void assertHalted() {
      assertThat(status).as("exit status, after %s", lines).isEqualTo(HALTED);
    }
  }

  private OtherJvm() {}

  public static void main(String[] arguments) throws Exception {
    Program program = (Program) new ObjectInputStream(System.in).readObject();
    Thread orphanGuard =
        new Thread(
            () -> {
              letPass(3 * PATIENCE_MS);
              Runtime.getRuntime().halt(2);
            });
    orphanGuard.setDaemon(true);
    orphanGuard.start();
    try {
      program.run(new PosternConnectionFactory(arguments[0]));
    } catch (Exception | AssertionError e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  /** Ends the JVM as a crash would: nothing is closed or flushed. */
  static void halt() {
    Runtime.getRuntime().halt(HALTED);
  }

  static Outcome run(String url, Program program) throws Exception {
    Process jvm = start(url, program);
    List<String> lines = jvm.inputReader().lines().toList();
    return new Outcome(jvm.waitFor(), lines);
  }

  /**
   * Once the program has returned, with its connections still open, acts and then kills the JVM.
   */
  static void killAfter(String url, Program program, Action beforeTheKill) throws Exception {
    Process jvm =
        start(
            url,
            factory -> {
              program.run(factory);
              System.out.println(RETURNED);
              letPass(HOUR_MS);
            });
    try {
      List<String> lines = new ArrayList<>();
      boolean returned = jvm.inputReader().lines().peek(lines::add).anyMatch(RETURNED::equals);
      assertThat(returned).as("the program returned, after %s", lines).isTrue();
      beforeTheKill.run();
    } finally {
      jvm.destroyForcibly().waitFor();
    }
  }

  private static Process start(String url, Program program) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of(
            "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED"));
    System.getProperties().stringPropertyNames().stream()
        .filter(name -> name.startsWith("postern."))
        .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), OtherJvm.class.getName(), url));
    Process jvm = new ProcessBuilder(command).redirectErrorStream(true).start();
    try (ObjectOutputStream input = new ObjectOutputStream(jvm.getOutputStream())) {
      input.writeObject(program);
    }
    return jvm;
  }
}
