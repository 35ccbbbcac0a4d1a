package io.postern.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlavourTest {
  private static final String TOUR = "browsed 1\nheard headline\nrefused by Postern\n";

  private static Dist dist;
  @TempDir Path folder;

  @BeforeAll
  static void install(@TempDir Path parent) throws Exception {
    dist = Dist.copyInto(parent);
  }

  @Test
  void theJarsHaveTheVersionOfTheExecutable() throws Exception {
    String version = System.getProperty("postern.version");
    Process postern = new ProcessBuilder(dist.executable().toString(), "--version").start();
    assertThat(postern.inputReader().readLine()).isEqualTo("postern " + version);
    assertThat(dist.jar("jakarta", "postern-jms")).hasFileName("postern-jms-" + version + ".jar");
  }

  @Test
  void javaxRunsOnJava8() throws Exception {
    Jvm jvm = Jvm.java8(folder, dist.classPath("javax"));
    assertThat(jvm.run("Courier", "embedded:data", "send", "receive", "tour"))
        .isEqualTo(Dist.PARCELS + TOUR);
    assertThat(jvm.run("Simplified", "embedded:data")).isEqualTo("hello\n");
  }

  @Test
  void javaxRunsOnJava8WithOnlyTheJms11Api() throws Exception {
    List<Path> classPath = dist.classPath("javax");
    classPath.set(classPath.indexOf(dist.jar("javax", "javax.jms-api")), jms11Api());
    Jvm jvm = Jvm.java8(folder, classPath);
    assertThat(jvm.run("Courier", "embedded:data", "send", "receive", "tour"))
        .isEqualTo(Dist.PARCELS + TOUR);
  }

  @Test
  void javaxRunsWhenTheJms11ApiHidesTheBundledOne() throws Exception {
    List<Path> classPath = dist.classPath("javax");
    classPath.add(0, jms11Api());
    assertThat(Jvm.java8(folder, classPath).run("Courier", "memory:a", "send", "receive", "tour"))
        .isEqualTo(Dist.PARCELS + TOUR);
  }

  @Test
  void aJakartaConsumerReadsWhatAJavaxProducerSent() throws Exception {
    Jvm producer = Jvm.java8(folder, dist.classPath("javax"));
    Jvm consumer = Jvm.current(folder, dist.classPath("jakarta"));
    try (Server server = Server.start(dist, folder.resolve("data"))) {
      producer.run("Courier", server.url(), "send");
      assertThat(consumer.run("Courier", server.url(), "receive")).isEqualTo(Dist.PARCELS);
    }
  }

  @Test
  void bothFlavoursWorkInOneJvm() throws Exception {
    Jvm jvm = Jvm.current(folder, List.of(dist.programs("jakarta")));
    String javax = Dist.join(dist.classPath("javax"));
    String jakarta = Dist.join(dist.classPath("jakarta"));
    try (Server server = Server.start(dist, folder.resolve("served"))) {
      for (String url : List.of(server.url(), "embedded:data")) {
        assertThat(jvm.run("Container", url, javax, "send", jakarta, "receive"))
            .isEqualTo(Dist.PARCELS + "2 deployments\n");
      }
    }
  }

  private static Path jms11Api() throws Exception {
    return Path.of(
        javax.jms.Message.class.getProtectionDomain().getCodeSource().getLocation().toURI());
  }
}
