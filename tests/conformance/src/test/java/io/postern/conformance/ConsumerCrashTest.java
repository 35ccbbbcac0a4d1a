package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.text;
import static io.postern.conformance.Waiting.awaitUntil;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** A consumer's JVM halts. Over TCP the broker loses a client; embedded, it dies too. */
class ConsumerCrashTest extends JmsCase {
  @JmsTest
  void aCrashInAListenerRepeatsOnlyTheMessageItHad() throws Exception {
    fill(numbered(50));
    OtherJvm.run(broker.url(), haltingOn("20", "49")).assertHalted();
    MessageConsumer consumer = consumer(QUEUE);
    assertRedelivery(next(consumer), "20", 2);
    assertDelivers(consumer, Arrays.copyOfRange(numbered(50), 21, 50));
  }

  @JmsTest
  void aCrashAfterAReceiveRepeatsAtMostThatMessage() throws Exception {
    fill(numbered(50));
    OtherJvm.run(
            broker.url(),
            factory -> {
              JMSConsumer consumer = factory.createContext().createConsumer(QUEUE);
              for (int i = 0; i <= 20; i++) {
                consumer.receive();
              }
              OtherJvm.halt();
            })
        .assertHalted();
    MessageConsumer consumer = consumer(QUEUE);
    Message first = next(consumer);
    if (text(first).equals("20")) {
      assertThat(first.getJMSRedelivered()).isTrue();
      first = next(consumer);
    }
    assertThat(text(first)).isEqualTo("21");
    assertDelivers(consumer, Arrays.copyOfRange(numbered(50), 22, 50));
  }

  @JmsTest
  void aCrashRollsBackTheOpenTransaction() throws Exception {
    fill("a");
    OtherJvm.run(
            broker.url(),
            factory -> {
              JMSContext context = factory.createContext(SESSION_TRANSACTED);
              context.createProducer().send(OTHER_QUEUE, context.createConsumer(QUEUE).receive());
              OtherJvm.halt();
            })
        .assertHalted();
    assertRedelivery(next(consumer(QUEUE)), "a", 2);
    assertNothingWaits(consumer(OTHER_QUEUE));
  }

  @JmsTest
  void aMessageThatKillsItsConsumerEndsDeadAndItsNeighboursDoNot() throws Exception {
    broker.configureSpace("<queue name='orders' max-deliveries='3'/>");
    fill("before", "poison", "after", "last");
    List<String> seen = new ArrayList<>();
    OtherJvm.Outcome outcome;
    int runs = 0;
    do {
      outcome = OtherJvm.run(broker.url(), haltingOn("poison", "last"));
      seen.addAll(outcome.lines());
    } while (outcome.status() == OtherJvm.HALTED && ++runs < 6);
    outcome.assertFinished();

    // The first crash may not count: the broker cannot know which prefetched message caused it.
    assertThat(Collections.frequency(seen, "poison")).isBetween(3, 4);
    assertThat(seen).containsOnlyOnce("before", "after", "last");
    assertThat(browse(DLQ)).containsExactly("poison");
    assertThat(browse(QUEUE)).isEmpty();
  }

  private void fill(String... texts) throws Exception {
    broker.stopAfter(
        factory -> {
          try (Connection connection = factory.createConnection()) {
            produce(connection.createSession(), QUEUE, texts);
          }
        });
  }

  /** Prints what its listener gets, until one of the two messages ends it. */
  private static OtherJvm.Program haltingOn(String fatal, String last) {
    return factory -> {
      try (JMSContext context = factory.createContext()) {
        Inbox inbox =
            new Inbox(
                message -> {
                  System.out.println(text(message));
                  if (text(message).equals(fatal)) {
                    OtherJvm.halt();
                  }
                });
        context.createConsumer(QUEUE).setMessageListener(inbox);
        awaitUntil("the last message", () -> text(inbox.next()).equals(last));
      }
    };
  }
}
