package io.postern.conformance;

import static io.postern.conformance.Proxy.Direction.TO_BROKER;
import static io.postern.conformance.Proxy.Direction.TO_CLIENT;
import static io.postern.conformance.Waiting.awaitUntil;
import static io.postern.conformance.Waiting.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** The seed fixes the faults and their pauses. Where they land is up to the scheduler. */
class KillLoopTest extends FaultCase {
  private final Traffic traffic = new Traffic();
  private final BlockingQueue<Throwable> failures = new LinkedBlockingQueue<>();

  @Soakable
  void noConfirmedMessageIsLostRepeatedOrOvertakenAndNoTransactionIsSplit() throws Exception {
    int kills = Soak.size("kills", 8, 200);
    long seed = Long.getLong("postern.faults.seed", 1);
    broker.configure(
        """
        <space cache-size='4MiB' resume-grace='60s'>
          <queue match='#' max-deliveries='0' redelivery-delay='1ms' max-redelivery-delay='10ms'/>
          <queue name='AUTO' max-size='16MiB'/>
          <queue name='CLIENT' max-size='16MiB'/>
          <queue name='TRANSACTED' max-size='16MiB'/>
        </space>""");
    List<Background<Void>> senders = new ArrayList<>();
    for (Traffic.Sender sender : Traffic.Sender.values()) {
      Connection connection = proxied();
      senders.add(watch(() -> traffic.send(connection, sender)));
    }
    List<Background<Void>> receivers = new ArrayList<>();
    for (Traffic.Receiver receiver : EnumSet.complementOf(EnumSet.of(Traffic.Receiver.PARKED))) {
      Connection connection = proxied();
      receivers.add(watch(() -> traffic.receive(connection, receiver)));
    }

    int cuts = strike(new Random(seed), kills);

    long acknowledgedAmidFaults = traffic.acknowledgedCount();
    traffic.stopSending();
    for (Background<Void> sender : senders) {
      sender.result();
    }
    traffic.sendEnds(sender());
    for (Background<Void> receiver : receivers) {
      receiver.result();
    }
    traffic.receive(connect(), Traffic.Receiver.PARKED);
    traffic.receiveForwarded(connect());
    assertThat(traffic.audit()).as("violations with the seed %d", seed).isEmpty();
    assertThat(alarms).isEmpty();
    Soak.report(
        "%d kills, %d cuts, %d confirmed messages, %d of them consumed amid the faults, %d rollbacks, seed %d",
        kills,
        cuts,
        traffic.confirmedCount(),
        acknowledgedAmidFaults,
        traffic.rollbacks.get(),
        seed);
  }

  /** Returns how many cuts came between the kills. */
  private int strike(Random random, int kills) throws Exception {
    int cuts = 0;
    for (int killed = 0; killed < kills; ) {
      // The rest of the faults land while the clients are still resuming from the last one.
      if (random.nextInt(4) > 0) {
        awaitProgress();
      }
      letPass(random.nextInt(100));
      if (random.nextBoolean()) {
        proxy().drop(random.nextBoolean() ? TO_BROKER : TO_CLIENT);
        letPass(random.nextInt(20));
      }
      if (random.nextBoolean()) {
        killAndRestart();
        killed++;
      } else {
        proxy().cut();
        cuts++;
      }
    }
    awaitProgress();
    return cuts;
  }

  private void awaitProgress() throws Exception {
    long confirmed = traffic.confirmedCount() + 200;
    long acknowledged = traffic.acknowledgedCount() + 100;
    awaitUntil(
        "messages flow again",
        () -> {
          if (!failures.isEmpty()) {
            throw new AssertionError("a client failed", failures.peek());
          }
          return traffic.confirmedCount() >= confirmed
              && traffic.acknowledgedCount() >= acknowledged;
        });
  }

  private Background<Void> watch(OtherJvm.Action client) {
    return Background.run(
        () -> {
          try {
            client.run();
          } catch (Exception | AssertionError e) {
            failures.add(e);
            throw e;
          }
        });
  }
}
