package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.browsed;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.take;
import static io.postern.conformance.Messages.text;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import jakarta.jms.IllegalStateException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TransactionRolledBackException;

class TransactionTest extends JmsCase {
  @JmsTest
  void sendsAppearTogetherAtTheCommit() throws Exception {
    MessageConsumer receiver = consumer(QUEUE);
    MessageConsumer subscriber = consumer(TOPIC);
    Session session = session(SESSION_TRANSACTED);
    produce(session, QUEUE, "a", "b");
    produce(session, TOPIC, "c");
    assertThat(browsed(session.createBrowser(QUEUE))).isEmpty();
    assertNothingWaits(receiver);
    assertNothingWaits(subscriber);
    session.commit();
    assertDelivers(receiver, "a", "b");
    assertDelivers(subscriber, "c");
  }

  @JmsTest
  void rollbackDiscardsSendsAndRedeliversReceipts() throws Exception {
    send(QUEUE, "a", "b", "c");
    Session session = session(SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(QUEUE);
    take(consumer, 2);
    produce(session, OTHER_QUEUE, "discarded");
    session.rollback();
    assertRedelivery(next(consumer), "a", 2);
    assertRedelivery(next(consumer), "b", 2);
    assertFirstDelivery(next(consumer), "c");
    produce(session, OTHER_QUEUE, "kept");
    session.commit();
    session.close();
    assertNothingWaits(consumer(QUEUE));
    assertDelivers(consumer(OTHER_QUEUE), "kept");
  }

  @JmsTest
  void commitCoversOnlyWhatWasReceivedAndAcknowledgeCoversNothing() throws Exception {
    send(QUEUE, "a", "b");
    Session session = session(SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(QUEUE);
    next(consumer);
    session.commit();
    next(consumer).acknowledge();
    session.rollback();
    assertDelivers(consumer, "b");
  }

  @JmsTest
  void theTransactedFlagOverridesTheMode() throws Exception {
    Session session = connect().createSession(true, CLIENT_ACKNOWLEDGE);
    assertThat(session.getTransacted()).isTrue();
    assertThat(session.getAcknowledgeMode()).isEqualTo(SESSION_TRANSACTED);
  }

  @JmsTest
  void commitAndRollbackNeedATransactionAndRecoverNeedsNone() throws Exception {
    Session plain = session(CLIENT_ACKNOWLEDGE);
    assertAllThrow(
        IllegalStateException.class,
        plain::commit,
        plain::rollback,
        session(SESSION_TRANSACTED)::recover);
  }

  @JmsTest
  void aCommitWhoseDestinationVanishedSaysWhetherItRolledBack() throws Exception {
    TemporaryQueue replies = session().createTemporaryQueue();
    Session session = session(SESSION_TRANSACTED);
    produce(session, QUEUE, "a");
    produce(session, replies, "reply");
    replies.delete();
    // Either outcome is legal, but the caller must be told which it was.
    Throwable failure = catchThrowable(session::commit);
    if (failure == null) {
      assertDelivers(consumer(QUEUE), "a");
    } else {
      assertThat(failure).isInstanceOf(TransactionRolledBackException.class);
      assertNothingWaits(consumer(QUEUE));
    }
  }

  @JmsTest
  void competingTransactionsMoveEveryMessageExactlyOnce() throws Exception {
    Inbox moved = Inbox.of(consumer(OTHER_QUEUE));
    for (int i = 0; i < 3; i++) {
      Session session = session(SESSION_TRANSACTED);
      Inbox.of(
          session.createConsumer(QUEUE),
          message -> {
            produce(session, OTHER_QUEUE, text(message));
            if (text(message).endsWith("7") && !message.getJMSRedelivered()) {
              session.rollback();
            } else {
              session.commit();
            }
          });
    }
    send(QUEUE, numbered(200));
    assertThat(moved.take(200)).containsExactlyInAnyOrder(numbered(200));
    moved.assertStaysEmpty();
  }
}
