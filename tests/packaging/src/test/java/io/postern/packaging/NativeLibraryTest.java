package io.postern.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NativeLibraryTest {
  private static final String FILE_NAME = System.mapLibraryName("postern_jni");

  private static Dist dist;
  @TempDir Path folder;
  private Jvm jvm;

  @BeforeAll
  static void install(@TempDir Path parent) throws Exception {
    dist = Dist.copyInto(parent);
  }

  @BeforeEach
  void chooseJvm() throws Exception {
    jvm = Jvm.current(folder, dist.classPath("jakarta"));
  }

  @Test
  void loadsFromAFatJar() throws Exception {
    Path fat = folder.resolve("fat.jar");
    try (FileSystem merged = FileSystems.newFileSystem(fat, Map.of("create", "true"))) {
      for (Path jar : dist.jars("jakarta")) {
        unpack(jar, merged.getPath("/"));
      }
    }
    Jvm fatJvm = Jvm.current(folder, List.of(dist.programs("jakarta"), fat));
    assertThat(fatJvm.run("Simplified", "memory:a")).isEqualTo("hello\n");
  }

  @Test
  void manyJvmsStartAtOnceFromOneTempFolderAndLeaveItEmpty() throws Exception {
    Path shared = Files.createDirectory(folder.resolve("shared"));
    Callable<String> run = () -> jvm.run("-Dpostern.tmpdir=" + shared, "Simplified", "memory:a");
    ExecutorService threads = Executors.newCachedThreadPool();
    for (Future<String> output : threads.invokeAll(Collections.nCopies(8, run))) {
      assertThat(output.get()).isEqualTo("hello\n");
    }
    threads.shutdown();
    assertThat(shared).isEmptyDirectory();
  }

  @Test
  void theHomeFolderStandsInForAMissingTempFolder() throws Exception {
    assertThat(jvm.run("-Djava.io.tmpdir=missing", "Simplified", "memory:a")).isEqualTo("hello\n");
  }

  @Test
  void withNoFolderToWriteToTheErrorListsEachAndTheRemedy() throws Exception {
    assertThat(
            jvm.fail("-Djava.io.tmpdir=no-temp", "-Duser.home=no-home", "Simplified", "memory:a"))
        .contains("/no-temp/", "/no-home/", "noexec", "-Dpostern.tmpdir=DIR");
  }

  @Test
  void onAnUnknownPlatformTheErrorNamesItAndTheRemedy() throws Exception {
    assertThat(jvm.fail("-Dos.arch=vax", "Simplified", "memory:a"))
        .contains("-vax/" + FILE_NAME, "-Dpostern.library=FILE");
  }

  @Test
  void aNamedFileOrItsFolderNeedsNoTempFolder() throws Exception {
    Path library = installLibrary();
    for (Path named : List.of(library, library.getParent())) {
      String property = "-Dpostern.library=" + named;
      assertThat(jvm.run(property, "-Dpostern.tmpdir=missing", "Simplified", "memory:a"))
          .isEqualTo("hello\n");
    }
  }

  @Test
  void aNamedFileServesTwoClassLoaders() throws Exception {
    String property = "-Dpostern.library=" + installLibrary();
    String jakarta = Dist.join(dist.classPath("jakarta"));
    assertThat(jvm.run(property, "Container", "memory:a", jakarta, "send", jakarta, "send"))
        .isEqualTo("2 deployments\n");
  }

  @Test
  void aNamedFileThatIsWrongIsNotReplacedByThePackagedOne() throws Exception {
    assertThat(jvm.fail("-Dpostern.library=missing.so", "Simplified", "memory:a"))
        .contains("missing.so: no such file");
    Path text = Files.writeString(folder.resolve("text.so"), "not a library");
    assertThat(jvm.fail("-Dpostern.library=" + text, "Simplified", "memory:a"))
        .contains("cannot load Postern's native library", text.toString());
  }

  private Path installLibrary() throws Exception {
    Path installed = folder.resolve("installed");
    unpack(dist.jar("jakarta", "postern-native"), installed);
    try (Stream<Path> files = Files.walk(installed)) {
      return files.filter(file -> file.endsWith(FILE_NAME)).findFirst().orElseThrow();
    }
  }

  private static void unpack(Path jar, Path into) throws Exception {
    try (FileSystem zip = FileSystems.newFileSystem(jar);
        Stream<Path> entries = Files.walk(zip.getPath("/"))) {
      for (Path entry : entries.filter(Files::isRegularFile).toList()) {
        Path copy = into.resolve(entry.toString().substring(1));
        Files.createDirectories(copy.getParent());
        Files.write(copy, Files.readAllBytes(entry));
      }
    }
  }
}
