package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.text;
import static io.postern.conformance.Proxy.Direction.TO_BROKER;
import static io.postern.conformance.Proxy.Direction.TO_CLIENT;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static io.postern.conformance.Waiting.letPass;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import org.junit.jupiter.api.Test;

class CutTransactionTest extends FaultCase {
  private Connection connection;
  private Session session;
  private MessageConsumer orders;

  @EachFault
  void aCutTransactionIsRolledBackWholeAndTheNextOneWorks(Fault fault) throws Exception {
    begin();
    fault.strike(this);
    awaitResumed(connection);
    produce(session, OTHER_QUEUE, "sent after the fault");
    assertThrows(TransactionRolledBackException.class, session::commit);
    assertRolledBack();
  }

  @EachFault
  void aFaultBetweenTransactionsFailsNeither(Fault fault) throws Exception {
    begin();
    session.commit();
    fault.strike(this);
    awaitResumed(connection);
    produce(session, OTHER_QUEUE, "c");
    session.commit();
    assertDelivers(consumer(OTHER_QUEUE), "a", "b", "c");
  }

  @EachFault
  void aCommitThatNeverArrivedThrowsRolledBack(Fault fault) throws Exception {
    begin();
    proxy().drop(TO_BROKER);
    Background<Void> committing = Background.run(session::commit).blocked();
    fault.strike(this);
    assertThatThrownBy(committing::result).hasCauseInstanceOf(TransactionRolledBackException.class);
    assertRolledBack();
  }

  @EachFault
  void aCommitWhoseAnswerWasLostReturnsNormally(Fault fault) throws Exception {
    begin();
    Background<Void> committing = commitUnanswered();
    // A persistent send returns after a sync, which covers the commit before it.
    try (Connection other = factory().createConnection()) {
      produce(other.createSession(), DLQ, "sync");
    }
    fault.strike(this);
    committing.result();
    connection.close();
    assertNothingWaits(consumer(QUEUE));
    assertDelivers(consumer(OTHER_QUEUE), "a", "b");
  }

  @Test
  void aCommitThatCannotBeResolvedWithinTheCallTimeoutHasAnUnknownOutcome() throws Exception {
    begin("callTimeout=5000");
    assertOutcomeUnknown();
  }

  @Test
  void aCommitThatCannotBeResolvedWithinTheResumeWindowHasAnUnknownOutcome() throws Exception {
    broker.configure("<space resume-window='500ms'/>");
    begin();
    assertOutcomeUnknown();
  }

  @Test
  void aCommitThatArrivesLateOnASupersededLinkCommitsNothing() throws Exception {
    begin("connectTimeout=3000");
    proxy().stall();
    assertThrows(TransactionRolledBackException.class, session::commit);
    proxy().allow(TO_BROKER, Proxy.UNLIMITED);
    letPass(MOMENT_MS);
    assertRolledBack();
  }

  /** Opens a transaction that has received one message and sent two. */
  private void begin(String... options) throws Exception {
    connection = proxied(options);
    produce(connection.createSession(), QUEUE, "order");
    session = connection.createSession(SESSION_TRANSACTED);
    orders = session.createConsumer(QUEUE);
    next(orders);
    produce(session, OTHER_QUEUE, "a", "b");
  }

  private Background<Void> commitUnanswered() throws Exception {
    proxy().drop(TO_CLIENT);
    Background<Void> committing = Background.run(session::commit);
    awaitDepth(OTHER_QUEUE, 2);
    return committing;
  }

  private void assertOutcomeUnknown() throws Exception {
    proxy().refuse();
    Background<Void> committing = commitUnanswered();
    proxy().cut();
    assertThatThrownBy(committing::result)
        .cause()
        .isExactlyInstanceOf(JMSException.class)
        .hasMessageContaining("outcome of the commit is unknown");
  }

  private void assertRolledBack() throws Exception {
    Message again = next(orders);
    assertThat(text(again)).isEqualTo("order");
    assertThat(again.getJMSRedelivered()).isTrue();
    produce(session, OTHER_QUEUE, "second attempt");
    session.commit();
    connection.close();
    assertNothingWaits(consumer(QUEUE));
    assertDelivers(consumer(OTHER_QUEUE), "second attempt");
  }
}
