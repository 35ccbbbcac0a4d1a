package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.take;
import static io.postern.conformance.Messages.text;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Destination;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

class DispatchTest extends JmsCase {
  @JmsTest
  void aStalledListenerKeepsOnlyTheMessageItHas() throws Exception {
    send(QUEUE, numbered(100));
    Gate gate = new Gate();
    Inbox.of(consumer(QUEUE), message -> gate.pass());
    gate.awaitReached();
    Inbox other = Inbox.of(consumer(QUEUE));
    for (int i = 1; i < 100; i++) {
      assertFirstDelivery(other.next(), "" + i);
    }
    gate.open();
  }

  @JmsTest
  void aConsumerThatStopsCallingReceiveKeepsNoWaitingOrLaterMessage() throws Exception {
    send(QUEUE, "taken", "waiting");
    next(consumer(QUEUE));
    MessageConsumer other = consumer(QUEUE);
    assertDelivers(other, "waiting");
    send(QUEUE, numbered(100));
    assertThat(take(other, 100)).containsExactlyInAnyOrder(numbered(100));
  }

  @JmsTest
  void aConsumerWithASelectorGetsItsMatchOutOfAnothersPrefetch() throws Exception {
    send(QUEUE, "taken", "skipped");
    send(QUEUE, message("wanted", "p", 1));
    MessageConsumer stalled = consumer(QUEUE);
    next(stalled);
    assertDelivers(session().createConsumer(QUEUE, "p = 1"), "wanted");
    assertFirstDelivery(next(stalled), "skipped");
  }

  @JmsTest
  void receiveNoWaitAndAShortReceiveFindWhatWasJustSent() throws Exception {
    for (Destination destination : List.of(QUEUE, TOPIC)) {
      MessageConsumer consumer = consumer(destination);
      for (String text : numbered(50)) {
        send(destination, text);
        assertThat(text(text.endsWith("1") ? consumer.receive(1) : consumer.receiveNoWait()))
            .isEqualTo(text);
      }
    }
  }

  /** Long enough for another thread to be writing an acknowledgement when one is due. */
  @JmsTest
  void receiveNoWaitDrainsALongQueueWithoutANull() throws Exception {
    String[] texts = numbered(30_000);
    Session filling = session(Session.SESSION_TRANSACTED);
    Messages.produce(filling, QUEUE, texts);
    filling.commit();
    MessageConsumer consumer = consumer(QUEUE);
    for (String text : texts) {
      assertFirstDelivery(consumer.receiveNoWait(), text);
    }
  }

  @JmsTest
  void aNewConsumerForEachMessageFindsThemAllInOrderAndUnmarked() throws Exception {
    send(QUEUE, numbered(30));
    Session session = session();
    for (String text : numbered(30)) {
      try (MessageConsumer consumer = session.createConsumer(QUEUE)) {
        assertFirstDelivery(consumer.receiveNoWait(), text);
      }
    }
  }

  @JmsTest
  void aMessageLargerThanThePrefetchStillArrives() throws Exception {
    String large = "x".repeat(100_000);
    send(QUEUE, large, "small", large);
    MessageConsumer consumer = session("prefetchBytes=1024").createConsumer(QUEUE);
    for (String text : List.of(large, "small", large)) {
      assertThat(text(consumer.receiveNoWait())).isEqualTo(text);
    }
  }

  @JmsTest
  void aGroupStaysOnOneConsumerInOrder() throws Exception {
    Map<String, List<String>> seen = new ConcurrentHashMap<>();
    Inbox all = new Inbox();
    for (String name : List.of("x", "y", "z")) {
      Inbox.of(
          consumer(QUEUE),
          message -> {
            seen.computeIfAbsent(
                    message.getStringProperty("JMSXGroupID"), group -> new CopyOnWriteArrayList<>())
                .add(name + text(message));
            all.onMessage(message);
          });
    }
    for (String text : numbered(20)) {
      for (String group : numbered(6)) {
        send(QUEUE, message(text, "JMSXGroupID", group));
      }
    }
    all.take(120);
    assertThat(seen.values())
        .hasSize(6)
        .allSatisfy(
            group ->
                assertThat(group)
                    .isEqualTo(
                        Arrays.stream(numbered(20))
                            .map(text -> group.get(0).charAt(0) + text)
                            .toList()));
  }

  @JmsTest
  void aStartedGroupWaitsForItsConsumerAndMovesOnWhenThatCloses() throws Exception {
    send(QUEUE, message("g1", "JMSXGroupID", "g"));
    MessageConsumer owner = consumer(QUEUE);
    next(owner);
    MessageConsumer other = consumer(QUEUE);
    send(QUEUE, message("g2", "JMSXGroupID", "g"));
    send(QUEUE, message("g3", "JMSXGroupID", "g"));
    send(QUEUE, "free");
    assertDelivers(other, "free");
    owner.close();
    assertDelivers(other, "g2", "g3");
  }
}
