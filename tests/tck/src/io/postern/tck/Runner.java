package io.postern.tck;

import java.io.IOException;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** Deals the tests out to shards, and counts what passes. */
final class Runner {
  private final Options options;
  private final Path config;

  private Runner(Options options) {
    this.options = options;
    this.config = options.logs().resolve("postern.xml");
  }

  public static void main(String[] arguments) throws InterruptedException {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly)));
    try {
      System.exit(new Runner(Options.parse(arguments)).allPass() ? 0 : 1);
    } catch (IllegalArgumentException e) {
      System.err.println(e.getMessage() + "\n" + Options.USAGE);
    } catch (IOException | ExecutionException e) {
      System.err.println(e.getMessage());
    }
    System.exit(2);
  }

  private boolean allPass() throws IOException, InterruptedException, ExecutionException {
    List<String> found = output(Shard.java(options, Catalog.class), "");
    if (found.isEmpty()) {
      throw new IOException(
          "no tests found: the class path needs the TCK and the JUnit Jupiter API");
    }
    List<String> tests = found.stream().filter(options.filter().asPredicate()).toList();
    if (tests.isEmpty()) {
      throw new IOException("none of the " + found.size() + " tests matches " + options.filter());
    }
    writeConfig();
    boolean allPass = true;
    List<String> counts = new ArrayList<>();
    for (Transport transport : options.transports()) {
      System.out.println(transport + ": running " + tests.size() + " tests");
      int passed = countPasses(transport, tests);
      counts.add(transport + ": " + passed + " of " + tests.size() + " passed");
      allPass &= passed == tests.size();
    }
    counts.forEach(System.out::println);
    return allPass;
  }

  private void writeConfig() throws IOException, InterruptedException {
    String hash =
        output(List.of(options.binary().toString(), "hash-password"), Shard.LOGIN + "\n").get(0);
    String template = Files.readString(Options.ROOT.resolve("tests/tck/postern.xml"));
    Files.createDirectories(options.logs());
    Files.writeString(config, template.replace("@HASH@", hash));
  }

  private int countPasses(Transport transport, List<String> tests)
      throws IOException, InterruptedException, ExecutionException {
    Path logs = Files.createDirectories(options.logs().resolve(transport.toString()));
    try (var earlier = Files.newDirectoryStream(logs, "*#*.log")) {
      for (Path log : earlier) {
        Files.delete(log);
      }
    }
    // Dealt like cards: slow classes spread out, and a run can be repeated in the same order.
    List<Callable<Integer>> shards = new ArrayList<>();
    for (int first = 0; first < Math.min(options.shards(), tests.size()); first++) {
      Queue<String> hand = new ArrayDeque<>();
      for (int i = first; i < tests.size(); i += options.shards()) {
        hand.add(tests.get(i));
      }
      shards.add(() -> runHand(transport, hand, logs));
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    int passed = 0;
    for (Future<Integer> shard : threads.invokeAll(shards)) {
      passed += shard.get();
    }
    threads.shutdown();
    return passed;
  }

  private int runHand(Transport transport, Queue<String> hand, Path logs)
      throws IOException, InterruptedException {
    int passed = 0;
    while (!hand.isEmpty()) {
      Path folder = Files.createTempDirectory(logs, "shard");
      Shard shard = new Shard(options, folder);
      shard.start(transport, config);
      while (!hand.isEmpty() && shard.passes(hand.element())) {
        hand.remove();
        passed++;
      }
      byte[] output = shard.stop();
      if (!hand.isEmpty()) {
        String failed = hand.remove();
        Path log = Files.write(logs.resolve(failed + ".log"), output);
        System.out.println(transport + ": FAILED " + failed + ", see " + log);
      }
      delete(folder);
    }
    return passed;
  }

  private static List<String> output(List<String> command, String input)
      throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
    try (Writer writer = process.outputWriter()) {
      writer.write(input);
    }
    List<String> lines = process.inputReader().lines().toList();
    if (process.waitFor() != 0) {
      throw new IOException(
          command.get(command.size() - 1) + " ended with status " + process.exitValue());
    }
    return lines;
  }

  private static void delete(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
