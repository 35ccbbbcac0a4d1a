package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.produce;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.Callable;

class DurableSubscriptionTest extends JmsCase {
  private static final String CLIENT = "clientID=till";

  @JmsTest
  void itCollectsWhatItsSelectorMatchesWhileNobodyIsConnected() throws Exception {
    String name = "n".repeat(128);
    try (Connection connection = connect(CLIENT)) {
      connection.createSession().createDurableConsumer(TOPIC, name, "p = 1", false);
    }
    send(TOPIC, message("skipped", "p", 2));
    send(TOPIC, message("kept", "p", 1));
    assertDelivers(session(CLIENT).createDurableConsumer(TOPIC, name, "p = 1", false), "kept");
  }

  @JmsTest
  void anUnsharedOneNeedsAClientIdAndAllowsOneConsumer() throws Exception {
    Session anonymous = session();
    assertAllThrow(
        IllegalStateException.class,
        () -> anonymous.createDurableConsumer(TOPIC, "s"),
        () -> anonymous.createDurableSubscriber(TOPIC, "s"));
    Connection connection = connect(CLIENT);
    connection.createSession().createDurableConsumer(TOPIC, "s");
    assertAllThrow(
        JMSException.class,
        () -> connection.createSession().createDurableConsumer(TOPIC, "s"),
        () -> connection.createSession().createDurableConsumer(OTHER_TOPIC, "s"));
  }

  @JmsTest
  void aSharedOneNeedsNoClientIdAndOutlivesItsConsumers() throws Exception {
    MessageConsumer first = session().createSharedDurableConsumer(TOPIC, "s");
    session().createSharedDurableConsumer(TOPIC, "s").close();
    first.close();
    send(TOPIC, "a");
    assertDelivers(session().createSharedDurableConsumer(TOPIC, "s"), "a");
  }

  @JmsTest
  void changingTheTopicSelectorOrNoLocalOfAnIdleOneStartsItAfresh() throws Exception {
    Session session = session(CLIENT);
    List<Callable<MessageConsumer>> changes =
        List.of(
            () -> session.createDurableConsumer(OTHER_TOPIC, "s"),
            () -> session.createDurableConsumer(TOPIC, "s", "p IS NULL", false),
            () -> session.createDurableConsumer(TOPIC, "s", null, true));
    for (Callable<MessageConsumer> change : changes) {
      session.createDurableConsumer(TOPIC, "s").close();
      send(TOPIC, "discarded");
      try (MessageConsumer changed = change.call()) {
        assertNothingWaits(changed);
      }
    }
  }

  @JmsTest
  void anEmptySelectorIsNoChangeFromNone() throws Exception {
    Session session = session(CLIENT);
    session.createDurableConsumer(TOPIC, "s").close();
    send(TOPIC, "kept");
    assertDelivers(session.createDurableConsumer(TOPIC, "s", "", false), "kept");
  }

  @JmsTest
  void sharedAndUnsharedOnesCannotHaveOneName() throws Exception {
    Session session = session(CLIENT);
    session.createDurableConsumer(TOPIC, "unshared").close();
    session.createSharedDurableConsumer(TOPIC, "shared").close();
    assertAllThrow(
        JMSException.class,
        () -> session.createSharedDurableConsumer(TOPIC, "unshared"),
        () -> session.createDurableConsumer(TOPIC, "shared"));
  }

  @JmsTest
  void noLocalAlsoSkipsLaterConnectionsWithTheClientId() throws Exception {
    try (Connection connection = connect(CLIENT)) {
      connection.createSession().createDurableConsumer(TOPIC, "s", null, true);
    }
    try (Connection connection = connect(CLIENT)) {
      produce(connection.createSession(), TOPIC, "own");
    }
    send(TOPIC, "foreign");
    assertDelivers(session(CLIENT).createDurableConsumer(TOPIC, "s", null, true), "foreign");
  }

  @JmsTest
  void unsubscribeDiscardsItAndAnUnknownNameIsAnInvalidDestination() throws Exception {
    Session session = session(CLIENT);
    session.createDurableConsumer(TOPIC, "s").close();
    send(TOPIC, "discarded");
    assertThrows(
        InvalidDestinationException.class, () -> session("clientID=other").unsubscribe("s"));
    session.unsubscribe("s");
    assertThrows(InvalidDestinationException.class, () -> session.unsubscribe("s"));
    assertNothingWaits(session.createDurableConsumer(TOPIC, "s"));
  }

  @JmsTest
  void unsubscribeFailsWhileAConsumerOrAnUnacknowledgedMessageRemains() throws Exception {
    Session session = connect(CLIENT).createSession(CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createDurableConsumer(TOPIC, "s");
    assertThrows(JMSException.class, () -> session.unsubscribe("s"));
    send(TOPIC, "a");
    Message received = next(consumer);
    consumer.close();
    assertThrows(JMSException.class, () -> session.unsubscribe("s"));
    received.acknowledge();
    session.unsubscribe("s");
  }
}
