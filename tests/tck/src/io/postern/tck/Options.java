package io.postern.tck;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** The command line. */
record Options(
    String classPath,
    Path dist,
    List<Transport> transports,
    Pattern filter,
    int shards,
    Duration timeLimit,
    Path logs) {
  static final String USAGE =
      "usage: tests/tck/run CLASSPATH [--dist DIR] [--transport embedded|tcp] [--filter REGEX]"
          + " [--shards N] [--time-limit SECONDS] [--logs DIR]";
  static final Path ROOT = Path.of(System.getProperty("postern.root"));

  static Options parse(String[] arguments) {
    if (arguments.length == 0 || arguments[0].isBlank() || arguments[0].startsWith("-")) {
      throw new IllegalArgumentException("the class path of the compiled TCK must come first");
    }
    Path dist = ROOT.resolve("dist");
    Path logs = ROOT.resolve("target/tck");
    List<Transport> transports = List.of(Transport.values());
    Pattern filter = Pattern.compile("");
    int shards = 16;
    Duration timeLimit = Duration.ofSeconds(180);
    for (int i = 1; i < arguments.length; i += 2) {
      String name = arguments[i];
      if (i + 1 == arguments.length) {
        throw new IllegalArgumentException(name + " needs a value");
      }
      String value = arguments[i + 1];
      switch (name) {
        case "--dist" -> dist = Path.of(value).toAbsolutePath();
        case "--logs" -> logs = Path.of(value).toAbsolutePath();
        case "--transport" -> transports = List.of(Transport.named(value));
        case "--filter" -> filter = Pattern.compile(value);
        case "--shards" -> shards = positive(name, value);
        case "--time-limit" -> timeLimit = Duration.ofSeconds(positive(name, value));
        default -> throw new IllegalArgumentException("unknown option " + name);
      }
    }
    Options options = new Options(arguments[0], dist, transports, filter, shards, timeLimit, logs);
    if (!Files.isExecutable(options.binary())) {
      throw new IllegalArgumentException(options.binary() + " is missing: run `make dist` first");
    }
    return options;
  }

  Path binary() {
    return dist.resolve("bin/postern");
  }

  private static int positive(String name, String value) {
    if (!value.matches("[1-9][0-9]{0,8}")) {
      throw new IllegalArgumentException(name + " needs a positive number, not '" + value + "'");
    }
    return Integer.parseInt(value);
  }
}
