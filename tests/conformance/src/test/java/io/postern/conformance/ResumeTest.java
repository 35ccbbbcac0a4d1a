package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.take;
import static io.postern.conformance.Messages.text;
import static io.postern.conformance.Proxy.Direction.TO_BROKER;
import static io.postern.conformance.Proxy.Direction.TO_CLIENT;
import static io.postern.conformance.Waiting.await;
import static io.postern.conformance.Waiting.awaitUntil;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResumeTest extends FaultCase {
  @EachFault
  void aSendThatNeverArrivedIsSentAgain(Fault fault) throws Exception {
    Background<Void> sending = sendWhileDropping(TO_BROKER);
    fault.strike(this);
    sending.result();
    assertDelivers(consumer(QUEUE), "before", "in doubt");
  }

  @EachFault
  void aSendWhoseConfirmationWasLostIsStoredOnce(Fault fault) throws Exception {
    Background<Void> sending = sendWhileDropping(TO_CLIENT);
    awaitDepth(QUEUE, 2);
    fault.strike(this);
    sending.result();
    assertDelivers(consumer(QUEUE), "before", "in doubt");
  }

  @EachFault
  void asynchronousSendsCompleteOnceAndInOrder(Fault fault) throws Exception {
    Session session = proxied().createSession();
    MessageProducer producer = session.createProducer(QUEUE);
    Inbox completions = new Inbox();
    proxy().drop(TO_CLIENT);
    for (String text : numbered(100)) {
      if (text.equals("50")) {
        awaitDepth(QUEUE, 50);
        proxy().drop(TO_BROKER);
      }
      producer.send(session.createTextMessage(text), completions);
    }
    fault.strike(this);
    assertThat(completions.take(100)).containsExactly(numbered(100));
    completions.assertStaysEmpty();
    assertDelivers(consumer(QUEUE), numbered(100));
  }

  @EachFault
  void automaticAcknowledgementsThatWereLostAreSentAgain(Fault fault) throws Exception {
    Session session = proxied().createSession();
    MessageConsumer consumer = session.createConsumer(QUEUE);
    Background<Message> receiving = Background.<Message>call(consumer::receive).blocked();
    proxy().drop(TO_BROKER);
    try (Connection other = connect()) {
      produce(other.createSession(), QUEUE, "a", "b");
    }
    assertThat(text(receiving.result())).isEqualTo("a");
    fault.strike(this);
    assertDelivers(consumer, "b");
    consumer.close();
    awaitDepth(QUEUE, 0);
  }

  @EachFault
  void whatWasReceivedBeforeCanBeAcknowledgedAfter(Fault fault) throws Exception {
    Connection connection = proxied();
    Session session = connection.createSession(CLIENT_ACKNOWLEDGE);
    produce(session, QUEUE, "a", "b");
    Message received = next(session.createConsumer(QUEUE));
    fault.strike(this);
    received.acknowledge();
    connection.close();
    assertDelivers(consumer(QUEUE), "b");
  }

  @EachFault
  void aListenerAndABlockedReceiveCarryOnAndTheExceptionListenerHearsNothing(Fault fault)
      throws Exception {
    Connection connection = proxied();
    Inbox inbox = Inbox.of(connection.createSession().createConsumer(QUEUE));
    MessageConsumer consumer = connection.createSession().createConsumer(OTHER_QUEUE);
    Session session = connection.createSession();
    for (String text : numbered(3)) {
      Background<Message> receiving = Background.<Message>call(consumer::receive).blocked();
      fault.strike(this);
      produce(session, QUEUE, text);
      produce(session, OTHER_QUEUE, text);
      assertThat(inbox.take(1)).containsExactly(text);
      assertThat(text(receiving.result())).isEqualTo(text);
    }
    inbox.assertStaysEmpty();
    assertThat(alarms).isEmpty();
  }

  @EachFault
  void aStoppedConnectionStaysStopped(Fault fault) throws Exception {
    Connection connection = proxied();
    Inbox inbox = Inbox.of(connection.createSession().createConsumer(QUEUE));
    connection.stop();
    fault.strike(this);
    produce(connection.createSession(), QUEUE, "a");
    inbox.assertStaysEmpty();
    connection.start();
    assertThat(inbox.take(1)).containsExactly("a");
  }

  @EachFault
  void theClientIdAndADurableSubscriptionCarryOn(Fault fault) throws Exception {
    Session session = proxied("clientID=till").createSession();
    MessageConsumer consumer = session.createDurableConsumer(TOPIC, "s");
    produce(session, TOPIC, "seen", "waiting");
    assertThat(take(consumer, 1)).containsExactly("seen");
    fault.strike(this);
    produce(session, TOPIC, "later");
    assertDelivers(consumer, "waiting", "later");
    assertThrows(InvalidClientIDException.class, () -> unstarted().setClientID("till"));
  }

  @EachFault
  void aTemporaryQueueAndASubscriberCarryOnButKeepMessagesOnlyOverACut(Fault fault)
      throws Exception {
    Connection connection = proxied();
    Session session = connection.createSession();
    for (Destination destination :
        List.of(session.createTemporaryQueue(), session.createTemporaryTopic(), TOPIC)) {
      connection.stop();
      MessageConsumer consumer = session.createConsumer(destination);
      produce(session, destination, "before");
      fault.strike(this);
      produce(session, destination, "after");
      connection.start();
      assertDelivers(
          consumer, fault == Fault.CUT ? new String[] {"before", "after"} : new String[] {"after"});
    }
  }

  @EachFault
  void aConfirmedSendIsNotRepeatedEvenIfNothingStoredIt(Fault fault) throws Exception {
    Session session = proxied().createSession();
    for (Destination destination : List.of(session.createTemporaryQueue(), TOPIC)) {
      MessageConsumer consumer = session.createConsumer(destination);
      produce(session, destination, "before");
      assertDelivers(consumer, "before");
      fault.strike(this);
      produce(session, destination, "after");
      assertDelivers(consumer, "after");
    }
  }

  @Test
  void aConfirmedSendIsNotRepeatedToAnotherBroker() throws Exception {
    Broker other = new Broker(true);
    closedAfterwards(other::discardFolder);
    closedAfterwards(other::kill);
    Session session = connectTo(proxy().address() + "," + other.address()).createSession();
    produce(session, QUEUE, "stored by the first");
    beginOutage();
    produce(session, QUEUE, "stored by the second");
    assertDelivers(session.createConsumer(QUEUE), "stored by the second");
    assertDelivers(consumer(QUEUE), "stored by the first");
  }

  @Test
  void whatIsPublishedDuringAnOutageWaitsForTheSubscriber() throws Exception {
    MessageConsumer consumer = proxied().createSession().createConsumer(TOPIC);
    beginOutage();
    send(TOPIC, "a", "b");
    endOutage();
    assertDelivers(consumer, "a", "b");
  }

  @Test
  void afterTheGraceAnAbsentClientsMessagesGoToOthersFlagged() throws Exception {
    broker.configure("<space resume-grace='100ms'/>");
    send(QUEUE, "a");
    Connection absent = proxied();
    MessageConsumer consumer = absent.createSession(CLIENT_ACKNOWLEDGE).createConsumer(QUEUE);
    next(consumer);
    beginOutage();
    try (MessageConsumer other = consumer(QUEUE)) {
      assertRedelivery(next(other), "a", 2);
    }
    endOutage();
    send(QUEUE, "b");
    assertDelivers(consumer, "b");
  }

  @Test
  void anAcknowledgementThatComesAfterAnotherConsumerGotTheMessageThrows() throws Exception {
    broker.configure("<space resume-grace='100ms'/>");
    send(QUEUE, "a");
    Message held = next(proxied().createSession(CLIENT_ACKNOWLEDGE).createConsumer(QUEUE));
    beginOutage();
    Session other = session(CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = other.createConsumer(QUEUE);
    next(consumer);
    endOutage();
    assertThrows(JMSException.class, held::acknowledge);
    other.recover();
    assertDelivers(consumer, "a");
  }

  @Test
  void aHostThatFallsSilentIsLeftForTheNext() throws Exception {
    Proxy second = closedAfterwards(new Proxy());
    Session session =
        connectTo(proxy().address() + "," + second.address() + "?connectTimeout=3000")
            .createSession();
    second.forwardTo(broker.address());
    produce(session, QUEUE, "a");
    proxy().fallSilent();
    produce(session, QUEUE, "b");
    assertDelivers(session.createConsumer(QUEUE), "a", "b");
  }

  @Test
  void aLinkThatWorksOneWayOnlyIsReplaced() throws Exception {
    sendWhileDropping(TO_CLIENT).result();
    assertDelivers(consumer(QUEUE), "before", "in doubt");
  }

  @Test
  void theBrokerRefusesAResumeAfterTheWindow() throws Exception {
    broker.configure("<space resume-window='500ms'/>");
    Session session = proxied("connectTimeout=20000").createSession();
    TemporaryQueue temporary = session.createTemporaryQueue();
    // Only the broker learns that the link is gone, so the client's own count of the window starts
    // late.
    proxy().allow(TO_CLIENT, 0);
    proxy().cutBrokerSide();
    awaitUntil("the broker forgets the connection", () -> isGone(temporary));
    proxy().cut();
    assertThat(await(alarms)).hasMessageContaining("resume window");
    assertThrows(JMSException.class, () -> produce(session, QUEUE, "late"));
    awaitDepth(QUEUE, 0);
  }

  @Test
  void aRestartedApplicationGetsItsClientIdAtOnce() throws Exception {
    broker.configure("<space resume-window='1h' resume-grace='1h'/>");
    OtherJvm.run(
            broker.url("clientID=till"),
            factory -> {
              Session session = factory.createConnection().createSession();
              session.createDurableConsumer(TOPIC, "s");
              produce(session, TOPIC, "a");
              OtherJvm.halt();
            })
        .assertHalted();
    assertDelivers(session("clientID=till").createDurableConsumer(TOPIC, "s"), "a");
  }

  @Test
  void aConnectionWhoseClientIdWasTakenMeanwhileIsFinished() throws Exception {
    awaitResumed(proxied("clientID=till"));
    beginOutage();
    awaitUntil(
        "the broker notices the cut",
        () -> {
          try {
            return connect("clientID=till") != null;
          } catch (InvalidClientIDException stillHeld) {
            return false;
          }
        });
    endOutage();
    assertThat(await(alarms)).hasMessageContaining("till");
  }

  private boolean isGone(TemporaryQueue queue) throws Exception {
    try {
      send(queue, "anyone there?");
      return false;
    } catch (InvalidDestinationException gone) {
      return true;
    }
  }

  private Background<Void> sendWhileDropping(Proxy.Direction direction) throws Exception {
    Session session = proxied().createSession();
    produce(session, QUEUE, "before");
    proxy().drop(direction);
    return Background.run(() -> produce(session, QUEUE, "in doubt")).blocked();
  }
}
