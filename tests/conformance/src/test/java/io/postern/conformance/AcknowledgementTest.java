package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.take;
import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.DUPS_OK_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;

class AcknowledgementTest extends JmsCase {
  @JmsTest
  void acknowledgeCoversAllThatTheSessionHasDelivered() throws Exception {
    send(QUEUE, "a", "b", "not delivered");
    send(OTHER_QUEUE, "c");
    Session session = session(CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(QUEUE);
    Message first = next(consumer);
    next(consumer);
    next(session.createConsumer(OTHER_QUEUE));
    first.acknowledge();
    session.close();
    assertDelivers(consumer(QUEUE), "not delivered");
    assertNothingWaits(consumer(OTHER_QUEUE));
  }

  @JmsTest
  void acknowledgeLeavesOtherSessionsOfTheConnectionAlone() throws Exception {
    send(QUEUE, "a");
    send(OTHER_QUEUE, "b");
    Connection connection = connect();
    next(connection.createSession(CLIENT_ACKNOWLEDGE).createConsumer(OTHER_QUEUE));
    next(connection.createSession(CLIENT_ACKNOWLEDGE).createConsumer(QUEUE)).acknowledge();
    connection.close();
    assertDelivers(consumer(OTHER_QUEUE), "b");
  }

  @JmsTest
  void automaticModesAcknowledgeWhatWasReceivedAndIgnoreAcknowledge() throws Exception {
    for (int mode : new int[] {AUTO_ACKNOWLEDGE, DUPS_OK_ACKNOWLEDGE}) {
      send(QUEUE, "a", "b", "c");
      Session session = session(mode);
      MessageConsumer consumer = session.createConsumer(QUEUE);
      next(consumer).acknowledge();
      next(consumer);
      session.recover();
      assertFirstDelivery(next(consumer), "c");
      session.close();
      assertThat(browse(QUEUE)).isEmpty();
    }
  }

  @JmsTest
  void recoverStartsAgainAtTheFirstUnacknowledgedMessage() throws Exception {
    send(QUEUE, "a", "b", "c", "d");
    Session session = session(CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(QUEUE);
    next(consumer).acknowledge();
    take(consumer, 2);
    session.recover();
    assertRedelivery(next(consumer), "b", 2);
    assertRedelivery(next(consumer), "c", 2);
    assertFirstDelivery(next(consumer), "d");
  }

  @JmsTest
  void individualAcknowledgeCoversOneMessageUnderBothOfItsNumbers() throws Exception {
    for (int mode : new int[] {4, 101}) {
      send(QUEUE, "a", "b", "c");
      Session session = connect().createSession(false, mode);
      MessageConsumer consumer = session.createConsumer(QUEUE);
      next(consumer);
      Message second = next(consumer);
      next(consumer);
      second.acknowledge();
      second.acknowledge();
      session.recover();
      assertDelivers(consumer, "a", "c");
      session.close();
      try (MessageConsumer other = consumer(QUEUE)) {
        assertDelivers(other, "a", "c");
      }
    }
  }

  @JmsTest
  void anUnknownSessionModeIsRefused() throws Exception {
    Connection connection = connect();
    assertThrows(JMSException.class, () -> connection.createSession(77));
    assertThrows(JMSRuntimeException.class, () -> context(77));
  }
}
