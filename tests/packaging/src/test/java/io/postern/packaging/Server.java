package io.postern.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;

/** {@code postern serve} on a free loopback port. Closing it is a kill -9. */
record Server(Process process, String url) implements AutoCloseable {
  private static final String READY = "listening on ";

  static Server start(Dist dist, Path data) throws IOException {
    String postern = dist.executable().toString();
    Process process =
        new ProcessBuilder(postern, "serve", "--data", data.toString(), "--listen", "127.0.0.1:0")
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    var ready = process.inputReader().lines().filter(line -> line.startsWith(READY)).findFirst();
    assertThat(ready).as("postern serve starts").isPresent();
    return new Server(process, "tcp://" + ready.orElseThrow().substring(READY.length()));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
