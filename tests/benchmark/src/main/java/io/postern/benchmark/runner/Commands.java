package io.postern.benchmark.runner;

import io.postern.benchmark.plan.Effort;
import io.postern.benchmark.plan.Labels;
import io.postern.benchmark.plan.Profile;
import io.postern.benchmark.plan.Provider;
import io.postern.benchmark.plan.Row;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The command lines of brokers and clients, and the options that change them. */
final class Commands {
  static final Path HOME = Path.of(System.getProperty("benchmark.home", ".")).toAbsolutePath();

  // Named, not imported: the runner has no JMS provider on its class path.
  private static final String CLIENT = "io.postern.benchmark.client.Client";
  private static final String FIRST_SESSION = "io.postern.benchmark.client.FirstSession";
  private static final String PEER = "io.postern.benchmark.peers.Peer";

  private static final List<String> JVM_FLAGS = List.of("-Xms1g", "-Xmx2g", "-XX:+UseParallelGC");

  /** Without these Classic opens a port on every interface and sleeps, only to make its ids. */
  private static final List<String> CLASSIC_FLAGS =
      List.of("-Dactivemq.idgenerator.localport=1", "-Dactivemq.idgenerator.hostname=localhost");

  @Option(names = "--dist", paramLabel = "DIR", description = "Postern's dist folder.")
  private Path dist = HOME.resolve("../../dist").normalize();

  @Option(
      names = "--client-jvm",
      paramLabel = "FLAGS",
      split = " +",
      hideParamSyntax = true,
      description = "More flags for the client's JVM.")
  private List<String> clientFlags = new ArrayList<>();

  @Option(
      names = "--broker-jvm",
      paramLabel = "FLAGS",
      split = " +",
      hideParamSyntax = true,
      description = "More flags for a peer broker's JVM.")
  private List<String> brokerFlags = new ArrayList<>();

  @Option(
      names = "--client-prefix",
      paramLabel = "WORDS",
      split = " +",
      hideParamSyntax = true,
      description = "A command to run the client under, such as a profiler.")
  private List<String> clientPrefix = new ArrayList<>();

  @Option(
      names = "--broker-prefix",
      paramLabel = "WORDS",
      split = " +",
      hideParamSyntax = true,
      description = "A command to run the broker under.")
  private List<String> brokerPrefix = new ArrayList<>();

  static String jdkTool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }

  Path postern() {
    return dist.resolve("bin/postern");
  }

  List<String> broker(Profile profile, Row row, Path data) {
    List<String> command = new ArrayList<>(brokerPrefix);
    if (profile == Profile.POSTERN) {
      command.add(postern().toString());
      command.addAll(List.of("serve", "--data", data.toString(), "--listen", "127.0.0.1:0"));
    } else {
      command.addAll(java(profile.provider, brokerFlags));
      command.addAll(List.of(PEER, profile.name(), row.name(), data.toString()));
    }
    return command;
  }

  List<String> firstSession(Profile profile, String url) {
    List<String> command = clientJvm(profile);
    command.addAll(List.of(FIRST_SESSION, profile.provider.contextFactory, url));
    return command;
  }

  List<String> client(Profile profile, Row row, Effort effort, String url, long brokerPid) {
    return client(profile, List.of(CLIENT), row, effort, url, brokerPid);
  }

  List<String> embeddedClient(Profile profile, Row row, Effort effort, Path data) {
    // Postern's URL starts its broker; a peer's is started before the same client runs.
    List<String> main =
        profile == Profile.POSTERN
            ? List.of(CLIENT)
            : List.of(PEER, profile.name(), row.name(), data.toString());
    return client(profile, main, row, effort, profile.embeddedUrl(row, data), 0);
  }

  private List<String> client(
      Profile profile, List<String> main, Row row, Effort effort, String url, long brokerPid) {
    List<String> command = clientJvm(profile);
    command.addAll(main);
    command.addAll(
        List.of(profile.provider.contextFactory, url, Long.toString(brokerPid), row.name()));
    command.addAll(effort.words());
    return command;
  }

  private List<String> clientJvm(Profile profile) {
    List<String> command = new ArrayList<>(clientPrefix);
    command.addAll(java(profile.provider, clientFlags));
    return command;
  }

  private List<String> java(Provider provider, List<String> flags) {
    Path target = HOME.resolve("target");
    Path jars =
        provider == Provider.POSTERN
            ? dist.resolve("lib/jakarta")
            : target.resolve("lib").resolve(Labels.of(provider));
    List<String> command = new ArrayList<>(List.of(jdkTool("java")));
    command.addAll(JVM_FLAGS);
    if (provider == Provider.CLASSIC) {
      command.addAll(CLASSIC_FLAGS);
    } else if (provider == Provider.ARTEMIS) {
      command.add("-Djava.library.path=" + target.resolve("artemis-native/lib/linux-x86_64"));
    }
    command.addAll(flags);
    command.add("-cp");
    command.add(
        String.join(
            File.pathSeparator, target + "/classes", jars + "/*", target + "/lib/harness/*"));
    return command;
  }
}
