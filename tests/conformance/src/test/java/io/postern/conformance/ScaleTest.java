package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.text;
import static io.postern.conformance.Waiting.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated
@Tag(Soak.TAG)
@Timeout(value = 15, unit = TimeUnit.MINUTES)
@EnabledOnOs(OS.LINUX)
@EnabledIfSystemProperty(named = Soak.PROPERTY, matches = "true")
class ScaleTest extends FaultCase {
  /** Allocators keep some of what is freed. Over 100,000 cycles this is 170 bytes for each. */
  private static final int BROKER_SLACK_MIB = 16;

  /** A JVM also goes on compiling, and resizes its heap. */
  private static final int CLIENT_SLACK_MIB = 32;

  @Test
  void thousandsOfConnectionsEachGetAPublicationAndAnswerIt() throws Exception {
    String[] names = numbered(Integer.getInteger("postern.faults.connections", 5000));
    List<Session> sessions = new ArrayList<>();
    List<MessageConsumer> subscribers = new ArrayList<>();
    for (int i = 0; i < names.length; i++) {
      sessions.add(connectTo(broker.address()).createSession());
      subscribers.add(sessions.get(i).createConsumer(TOPIC));
    }
    send(TOPIC, "roll call");
    for (int i = 0; i < names.length; i++) {
      assertDelivers(subscribers.get(i), "roll call");
      produce(sessions.get(i), QUEUE, names[i]);
    }
    assertDelivers(consumer(QUEUE), names);
    assertThat(alarms).isEmpty();
    Soak.report(
        "%d connections: broker %s, client %s",
        names.length, Footprint.of(Footprint.onlyBroker()), Footprint.of(ProcessHandle.current()));
  }

  @Test
  void thousandsOfQueuesKeepTheirMessagesThroughAKill() throws Exception {
    String[] names = numbered(Integer.getInteger("postern.faults.queues", 20_000));
    try (Connection connection = connect()) {
      Session session = connection.createSession();
      for (String name : names) {
        produce(session, session.createQueue(name), name);
      }
    }
    broker.kill();
    Session session = session();
    for (String name : names) {
      assertDelivers(session.createConsumer(session.createQueue(name)), name);
    }
    Soak.report(
        "%d queues, each with a consumer: broker %s",
        names.length, Footprint.of(Footprint.onlyBroker()));
  }

  @Test
  void connectionCyclesLeaveNoMemoryThreadOrDescriptorBehind() throws Exception {
    int cycles = Integer.getInteger("postern.faults.cycles", 100_000);
    ConnectionFactory factory = factory();
    ProcessHandle server = Footprint.onlyBroker();
    // The start is taken once code is compiled and pools are filled.
    cycle(factory, cycles / 10);
    Footprint brokerBefore = Footprint.of(server);
    Footprint clientBefore = clientAtRest();
    cycle(factory, cycles);
    Footprint clientAfter = clientAtRest();
    Footprint brokerAfter = Footprint.of(server);
    Soak.report(
        "%d cycles: broker %s to %s, client %s to %s",
        cycles, brokerBefore, brokerAfter, clientBefore, clientAfter);
    assertNoGrowth(brokerBefore, brokerAfter, BROKER_SLACK_MIB);
    assertNoGrowth(clientBefore, clientAfter, CLIENT_SLACK_MIB);
  }

  private static void cycle(ConnectionFactory factory, int cycles) throws Exception {
    for (int i = 0; i < cycles; i++) {
      try (Connection connection = factory.createConnection()) {
        connection.setClientID("till-" + i);
        connection.start();
        Session session = connection.createSession();
        Queue queue = i % 2 == 0 ? QUEUE : session.createTemporaryQueue();
        produce(session, queue, "a");
        MessageConsumer consumer = session.createConsumer(queue);
        assertThat(text(i % 10 == 0 ? Inbox.of(consumer).next() : next(consumer))).isEqualTo("a");
      }
    }
  }

  /** A full collection shrinks the heap to fit what is live. */
  private static Footprint clientAtRest() throws IOException {
    System.gc();
    // Shared threads end, and the collector gives pages back, a little later.
    letPass(3000);
    return Footprint.of(ProcessHandle.current());
  }

  private static void assertNoGrowth(Footprint before, Footprint after, int slackMiB) {
    assertThat(after.memoryMiB()).as("memory").isLessThanOrEqualTo(before.memoryMiB() + slackMiB);
    assertThat(after.threads()).as("threads").isLessThanOrEqualTo(before.threads());
    assertThat(after.descriptors()).as("descriptors").isLessThanOrEqualTo(before.descriptors());
  }
}
