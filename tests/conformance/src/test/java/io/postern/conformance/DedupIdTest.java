package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static io.postern.conformance.Waiting.letPass;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.util.List;
import org.junit.jupiter.api.Test;

class DedupIdTest extends FaultCase {
  @Test
  void aRepeatIsConfirmedAndDroppedEvenAfterTheFirstWasConsumedAndTheBrokerKilled()
      throws Exception {
    try (Connection connection = connect()) {
      Session session = connection.createSession();
      sendWithId(session, QUEUE, "1", "first");
      sendWithId(session, QUEUE, "1", "repeat");
      assertDelivers(session.createConsumer(QUEUE), "first");
    }
    for (int i = 0; i < 2; i++) {
      broker.kill();
      try (Connection connection = connect()) {
        sendWithId(connection.createSession(), QUEUE, "1", "repeat after a kill");
      }
    }
    sendWithId(sender(), QUEUE, "2", "second");
    assertDelivers(consumer(QUEUE), "second");
  }

  @Test
  void anIdCountsWithinOneDestination() throws Exception {
    MessageConsumer subscriber = consumer(TOPIC);
    for (String text : List.of("first", "repeat")) {
      for (Destination destination : List.of(QUEUE, OTHER_QUEUE, TOPIC)) {
        sendWithId(sender(), destination, "1", text);
      }
    }
    assertDelivers(consumer(QUEUE), "first");
    assertDelivers(consumer(OTHER_QUEUE), "first");
    assertDelivers(subscriber, "first");
  }

  @Test
  void anIdIsForgottenAfterTheWindow() throws Exception {
    broker.configure("<space dedup-window='100ms'/>");
    sendWithId(sender(), QUEUE, "1", "first");
    letPass(MOMENT_MS);
    sendWithId(sender(), QUEUE, "1", "second");
    assertDelivers(consumer(QUEUE), "first", "second");
  }

  @Test
  void ofCompetingTransactionsTheFirstToCommitWinsAndTheRestOfTheOtherStands() throws Exception {
    Session slow = session(SESSION_TRANSACTED);
    Session quick = session(SESSION_TRANSACTED);
    sendWithId(slow, QUEUE, "1", "slow");
    sendWithId(slow, QUEUE, "2", "other");
    sendWithId(slow, QUEUE, "2", "repeat within the transaction");
    sendWithId(quick, QUEUE, "1", "quick");
    quick.commit();
    slow.commit();
    assertDelivers(consumer(QUEUE), "quick", "other");
  }

  @EachFault
  void onlyACommitUsesAnIdUp(Fault fault) throws Exception {
    Connection connection = proxied();
    Session session = connection.createSession(SESSION_TRANSACTED);
    sendWithId(session, QUEUE, "1", "committed");
    session.commit();
    sendWithId(session, QUEUE, "2", "rolled back");
    session.rollback();
    sendWithId(session, QUEUE, "3", "cut");
    awaitResumed(connection);
    fault.strike(this);
    awaitResumed(connection);
    assertThrows(TransactionRolledBackException.class, session::commit);
    for (String id : List.of("1", "2", "3")) {
      sendWithId(session, QUEUE, id, "again " + id);
    }
    session.commit();
    assertDelivers(consumer(QUEUE), "committed", "again 2", "again 3");
  }

  private static void sendWithId(Session session, Destination destination, String id, String text)
      throws JMSException {
    Message message = session.createTextMessage(text);
    message.setStringProperty("JMS_Postern_DedupId", id);
    session.createProducer(destination).send(message);
  }
}
