package io.postern.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** A copy of dist/ outside the checkout, with the test programs compiled against it. */
record Dist(Path folder) {
  static final Path CHECKOUT = Path.of(System.getProperty("postern.root"));

  /** What Courier prints when it receives what a Courier sent. */
  static final String PARCELS = "parcel from parcels\n1099511627776\n2.5\ntrue\n19.99\n";

  static Dist copyInto(Path parent) throws IOException {
    Path original = CHECKOUT.resolve("dist");
    assertThat(original).as("run make dist first").isDirectory();
    Dist dist = new Dist(parent.resolve("moved dist"));
    try (Stream<Path> files = Files.walk(original)) {
      for (Path file : files.toList()) {
        Path copy = dist.folder.resolve(original.relativize(file));
        Files.copy(file, copy, StandardCopyOption.COPY_ATTRIBUTES);
      }
    }
    return dist;
  }

  Path executable() {
    return folder.resolve("bin/postern");
  }

  List<Path> jars(String flavour) throws IOException {
    return filesIn(folder.resolve("lib").resolve(flavour));
  }

  Path jar(String flavour, String prefix) throws IOException {
    return jars(flavour).stream()
        .filter(jar -> jar.getFileName().toString().startsWith(prefix))
        .findFirst()
        .orElseThrow();
  }

  /** Returns the test programs for a flavour, followed by its jars. */
  List<Path> classPath(String flavour) throws IOException {
    List<Path> classPath = new ArrayList<>(jars(flavour));
    classPath.add(0, programs(flavour));
    return classPath;
  }

  Path programs(String flavour) throws IOException {
    Path classes = folder.resolveSibling(flavour + "-programs");
    if (Files.notExists(classes)) {
      compile(flavour, Files.createDirectory(classes));
    }
    return classes;
  }

  static String join(List<Path> classPath) {
    return classPath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
  }

  private void compile(String flavour, Path classes) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("--release", "8", "-cp", join(jars(flavour))));
    for (Path source : filesIn(CHECKOUT.resolve("tests/packaging/src/test/programs"))) {
      String text = Files.readString(source).replace("jakarta.jms", flavour + ".jms");
      arguments.add(Files.writeString(classes.resolve(source.getFileName()), text).toString());
    }
    var errors = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, errors, errors, arguments.toArray(String[]::new));
    assertThat(status).as(errors.toString()).isZero();
  }

  private static List<Path> filesIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.sorted().toList();
    }
  }
}
