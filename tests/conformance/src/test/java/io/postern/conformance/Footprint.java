package io.postern.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** What a process holds, as Linux reports it. */
record Footprint(long memoryMiB, long threads, long descriptors) {
  /** Only an {@code @Isolated} test has just one broker. */
  static ProcessHandle onlyBroker() {
    List<ProcessHandle> brokers =
        ProcessHandle.current()
            .children()
            .filter(child -> arguments(child).contains("serve"))
            .toList();
    assertThat(brokers).hasSize(1);
    return brokers.get(0);
  }

  static long dataMiB(ProcessHandle broker) {
    List<String> arguments = arguments(broker);
    return bytesIn(new File(arguments.get(arguments.indexOf("--data") + 1))) >> 20;
  }

  static Footprint of(ProcessHandle process) throws IOException {
    Path proc = Path.of("/proc", Long.toString(process.pid()));
    List<String> status = Files.readAllLines(proc.resolve("status"));
    return new Footprint(
        field(status, "RssAnon:") >> 10,
        field(status, "Threads:"),
        proc.resolve("fd").toFile().list().length);
  }

  private static long field(List<String> status, String name) {
    String line = status.stream().filter(it -> it.startsWith(name)).findFirst().orElseThrow();
    return Long.parseLong(line.replaceAll("\\D", ""));
  }

  private static List<String> arguments(ProcessHandle process) {
    return process.info().arguments().map(List::of).orElse(List.of());
  }

  /** Unlike {@code Files.walk}, this bears with files that vanish meanwhile. */
  private static long bytesIn(File file) {
    File[] children = file.listFiles();
    return children == null
        ? file.length()
        : Arrays.stream(children).mapToLong(Footprint::bytesIn).sum();
  }
}
