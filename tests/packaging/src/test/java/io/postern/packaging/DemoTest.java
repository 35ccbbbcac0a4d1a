package io.postern.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoTest {
  private static final Path MAIN = Dist.CHECKOUT.resolve("examples/demo/src/main");
  private static final Path SOURCE = MAIN.resolve("java/Demo.java");
  private static final String BEFORE =
      """
      A selector
        amount > 1000: [piano]
        the rest: [pencil, paper]
      Client acknowledgement
        received: [lamp]
        after recover: [lamp (redelivered)]
        after acknowledge and recover: []
      A transaction
        after rollback: []
        before commit: []
        after commit: [debit, credit]
      A durable subscription
        published two prices with the subscriber away; this JVM now exits
      """;
  private static final String AFTER =
      """
      The same subscription, from a new JVM
        kept for it: [tea 4.10, tea 4.25]
      """;

  @TempDir Path folder;
  private Dist dist;
  private Jvm jvm;

  @BeforeEach
  void install() throws Exception {
    dist = Dist.copyInto(folder);
    List<Path> classPath = new ArrayList<>(dist.jars("jakarta"));
    classPath.add(MAIN.resolve("resources"));
    jvm = Jvm.current(folder, classPath);
  }

  @Test
  void runsEmbeddedEvenAfterARunThatWasCutShort() throws Exception {
    assertThat(jvm.run(SOURCE.toString(), "before-restart")).isEqualTo(BEFORE);
    assertThat(jvm.run(SOURCE.toString(), "before-restart")).isEqualTo(BEFORE);
    assertThat(jvm.run(SOURCE.toString(), "after-restart")).isEqualTo(AFTER);
  }

  @Test
  void runsAgainstAServerThatIsKilledInBetween() throws Exception {
    assertThat(runOnNewServer("before-restart")).isEqualTo(BEFORE);
    assertThat(runOnNewServer("after-restart")).isEqualTo(AFTER);
    assertThat(folder.resolve("target")).as("the embedded broker's folder").doesNotExist();
  }

  @Test
  void knowsNothingOfPostern() throws Exception {
    assertThat(Files.readString(SOURCE)).doesNotContainIgnoringCase("postern");
  }

  private String runOnNewServer(String part) throws Exception {
    try (Server server = Server.start(dist, folder.resolve("data"))) {
      return jvm.run("-Djava.naming.provider.url=" + server.url(), SOURCE.toString(), part);
    }
  }
}
