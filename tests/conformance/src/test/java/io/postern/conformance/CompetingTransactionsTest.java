package io.postern.conformance;

import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.take;
import static io.postern.conformance.Proxy.Direction.TO_BROKER;
import static io.postern.conformance.Proxy.Direction.TO_CLIENT;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static io.postern.conformance.Waiting.awaitUntil;
import static io.postern.conformance.Waiting.letPass;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

/** With next to no grace, each fault hands one consumer's messages to another. */
class CompetingTransactionsTest extends FaultCase {
  private static final int MOVERS = 3;

  private final AtomicLong moved = new AtomicLong();
  private volatile boolean isStopping;

  @Soakable
  void messagesThatCircleThroughFaultsAreNeitherLostNorMultiplied() throws Exception {
    broker.configure(
        "<space resume-grace='1ms'><queue match='#' max-deliveries='0' redelivery-delay='1ms' max-redelivery-delay='10ms'/></space>");
    String[] tokens = numbered(50);
    produce(proxied().createSession(), QUEUE, tokens);
    List<Background<Void>> movers = new ArrayList<>();
    for (int i = 0; i < MOVERS; i++) {
      Connection connection = proxied();
      movers.add(Background.run(() -> circulate(connection)));
    }
    Random random = new Random(Long.getLong("postern.faults.seed", 1));
    int faults = Soak.size("faults", 10, 200);
    for (int i = 0; i < faults; i++) {
      long goal = moved.get() + 1 + random.nextInt(200);
      awaitUntil("messages move again", () -> moved.get() >= goal);
      proxy().drop(random.nextBoolean() ? TO_BROKER : TO_CLIENT);
      letPass(random.nextInt(5));
      (random.nextBoolean() ? Fault.CUT : Fault.KILL).strike(this);
    }
    isStopping = true;
    for (Background<Void> mover : movers) {
      mover.result();
    }
    MessageConsumer consumer = consumer(QUEUE);
    assertThat(take(consumer, tokens.length)).containsExactlyInAnyOrder(tokens);
    assertNothingWaits(consumer);
    Soak.report("%d moves through %d faults", moved.get(), faults);
  }

  private void circulate(Connection connection) throws JMSException {
    try (connection) {
      Session session = connection.createSession(SESSION_TRANSACTED);
      MessageConsumer consumer = session.createConsumer(QUEUE);
      MessageProducer producer = session.createProducer(QUEUE);
      while (!isStopping) {
        Message message = consumer.receive(MOMENT_MS);
        if (message != null) {
          producer.send(message);
          try {
            session.commit();
            moved.incrementAndGet();
          } catch (TransactionRolledBackException cut) {
            // The message comes again, here or elsewhere.
          }
        }
      }
    }
  }
}
