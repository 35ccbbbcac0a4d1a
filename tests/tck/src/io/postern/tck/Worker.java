package io.postern.tck;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * The JVM that runs tests. It reads their names from standard input and answers each with a line on
 * standard output. Everything else goes to standard error.
 */
final class Worker {
  static final String PASSED = "passed";

  private Worker() {}

  public static void main(String[] arguments) throws IOException {
    PrintStream verdicts = System.out;
    System.setOut(System.err);
    ExecutorService tester = Executors.newSingleThreadExecutor(task -> new Thread(task, "test"));
    BufferedReader names =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    names
        .lines()
        .forEach(name -> tester.execute(() -> verdicts.println(passes(name) ? PASSED : "failed")));

    // The input ends when a test overruns, too: the stacks show where it is stuck.
    Thread.getAllStackTraces()
        .forEach(
            (thread, stack) -> {
              System.err.println("thread " + thread.getName() + ", " + thread.getState());
              for (StackTraceElement frame : stack) {
                System.err.println("\tat " + frame);
              }
            });
    Runtime.getRuntime().halt(0);
  }

  private static boolean passes(String name) {
    String[] parts = name.split("#");
    return succeeds(
        () -> {
          Class<?> type = Class.forName(Catalog.PACKAGE + parts[0]);
          Object instance = type.getConstructor().newInstance();
          boolean tested =
              succeeds(() -> invokeAll(instance, "BeforeEach"))
                  && succeeds(
                      () -> {
                        type.getMethod(parts[1]).invoke(instance);
                        return true;
                      });
          boolean cleaned = succeeds(() -> invokeAll(instance, "AfterEach"));
          RecordingContextFactory.closeConnections();
          return tested && cleaned;
        });
  }

  private static boolean invokeAll(Object instance, String annotation)
      throws ReflectiveOperationException {
    for (Method method : Catalog.annotated(instance.getClass(), annotation)) {
      method.invoke(instance);
    }
    return true;
  }

  private static boolean succeeds(Callable<Boolean> step) {
    try {
      return step.call();
    } catch (Exception | LinkageError e) {
      e.printStackTrace();
      return false;
    }
  }
}
