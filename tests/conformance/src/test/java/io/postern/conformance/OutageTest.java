package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static io.postern.conformance.Waiting.await;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What calls do while the broker cannot be reached. */
class OutageTest extends FaultCase {
  @Test
  void everyCallThatNeedsTheBrokerEndsAtTheCallTimeout() throws Exception {
    Connection connection = proxied("callTimeout=4000", "clientID=till");
    send(QUEUE, "a");
    Message received = next(connection.createSession(CLIENT_ACKNOWLEDGE).createConsumer(QUEUE));
    beginOutage();
    List<Background<Void>> calls =
        Stream.<OtherJvm.Action>of(
                received::acknowledge,
                () -> produce(connection.createSession(), QUEUE, "known queue"),
                () -> produce(connection.createSession(), OTHER_QUEUE, "new queue"),
                () -> connection.createSession().createConsumer(TOPIC),
                () -> connection.createSession().createTemporaryQueue(),
                () -> connection.createSession().unsubscribe("s"),
                () ->
                    connection
                        .createSession()
                        .createBrowser(QUEUE)
                        .getEnumeration()
                        .hasMoreElements())
            .map(Background::run)
            .toList();
    for (Background<Void> call : calls) {
      assertThatThrownBy(call::result).cause().hasMessageContaining("callTimeout");
    }
    endOutage();
    awaitResumed(connection);
    assertThat(alarms).isEmpty();
  }

  @Test
  void anAsynchronousSendReportsAnUnknownOutcomeAtTheCallTimeout() throws Exception {
    Session session = proxied("callTimeout=4000").createSession();
    MessageProducer producer = session.createProducer(QUEUE);
    Inbox completions = new Inbox();
    proxy().fallSilent();
    producer.send(session.createTextMessage("a"), completions);
    assertThatThrownBy(completions::next).cause().hasMessageContainingAll("unknown", "callTimeout");
    beginOutage();
  }

  @Test
  void aReceiveWithATimeoutReturnsNull() throws Exception {
    MessageConsumer consumer = proxied().createSession().createConsumer(QUEUE);
    beginOutage();
    assertThat(Background.call(() -> consumer.receive(50)).result()).isNull();
    assertThat(Background.call(consumer::receiveNoWait).result()).isNull();
  }

  @Test
  void closeReleasesASenderAndAReceiver() throws Exception {
    Connection connection = proxied();
    MessageConsumer consumer = connection.createSession().createConsumer(OTHER_QUEUE);
    Background<Void> sending = sendIntoAnOutage(connection.createSession());
    Background<Message> receiving = Background.<Message>call(consumer::receive).blocked();
    Background.run(connection::close).result();
    assertThat(receiving.result()).isNull();
    assertThatThrownBy(sending::result).hasCauseInstanceOf(JMSException.class);
    assertThat(alarms).isEmpty();
  }

  @Test
  void anInterruptReleasesASenderKeepsItsFlagAndLeavesTheSessionUsable() throws Exception {
    Session session = proxied().createSession();
    MessageProducer producer = session.createProducer(QUEUE);
    beginOutage();
    Background<Boolean> sending =
        Background.call(
                () -> {
                  assertThrows(
                      JMSException.class, () -> producer.send(session.createTextMessage("a")));
                  return Thread.interrupted();
                })
            .blocked();
    sending.interrupt();
    assertThat(sending.result()).isTrue();
    endOutage();
    produce(session, OTHER_QUEUE, "b");
    assertDelivers(consumer(OTHER_QUEUE), "b");
  }

  @Test
  void atTheEndOfTheWindowWaitersAreReleasedAndTheExceptionListenerFiresOnce() throws Exception {
    broker.configure("<space resume-window='1s'/>");
    Connection connection = proxied();
    Inbox.of(connection.createSession().createConsumer(TOPIC));
    MessageConsumer consumer = connection.createSession().createConsumer(QUEUE);
    Background<Message> receiving = Background.<Message>call(consumer::receive).blocked();
    beginOutage();
    assertThat(await(alarms)).hasMessageContainingAll("resume window", proxy().address());
    assertThatThrownBy(receiving::result).hasCauseInstanceOf(JMSException.class);
    endOutage();
    assertThrows(JMSException.class, connection::createSession);
    connection.close();
    assertThat(alarms.poll(MOMENT_MS, TimeUnit.MILLISECONDS)).isNull();
  }

  @Test
  void anExceptionListenerMayCloseItsConnection() throws Exception {
    broker.configure("<space resume-window='200ms'/>");
    Connection connection = proxied();
    Inbox.of(connection.createSession().createConsumer(QUEUE));
    connection.setExceptionListener(
        cause -> {
          assertDoesNotThrow(connection::close);
          alarms.add(cause);
        });
    beginOutage();
    assertThat(await(alarms)).hasMessageContaining("resume window");
  }

  private Background<Void> sendIntoAnOutage(Session session) throws Exception {
    produce(session, QUEUE, "before");
    beginOutage();
    return Background.run(() -> produce(session, QUEUE, "during")).blocked();
  }
}
