package io.postern.benchmark.peers;

import io.postern.benchmark.client.Abort;
import io.postern.benchmark.client.Client;
import io.postern.benchmark.plan.Profile;
import io.postern.benchmark.plan.Provider;
import io.postern.benchmark.plan.Row;
import io.postern.benchmark.plan.Signals;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Runs a peer's broker: {@code PROFILE ROW DATA}. For an embedded row the arguments of {@link
 * Client} follow, and the client runs in this JVM.
 */
public final class Peer {
  private Peer() {}

  public static void main(String[] args) throws Exception {
    Thread.currentThread().setUncaughtExceptionHandler(new Abort());
    Profile profile = Profile.valueOf(args[0]);
    Row row = Row.valueOf(args[1]);
    Path data = Path.of(args[2]);
    PeerBroker broker =
        profile.provider == Provider.ARTEMIS
            ? new ArtemisBroker(profile, data)
            : new ClassicBroker(profile, row, data);
    if (row.isEmbedded()) {
      broker.embed();
      Client.main(Arrays.copyOfRange(args, 3, args.length));
    } else {
      int port = broker.listen();
      System.out.append(Signals.LISTENING).append("127.0.0.1:").println(port);
      Thread.currentThread().join();
    }
  }
}
