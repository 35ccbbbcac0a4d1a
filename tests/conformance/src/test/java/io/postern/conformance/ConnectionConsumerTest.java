package io.postern.conformance;

import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.assertRedelivery;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.text;
import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionConsumer;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;

class ConnectionConsumerTest extends JmsCase {
  private Connection connection;

  @JmsTest
  void aPoolWorksThroughAQueueOnceTheConnectionStarts() throws Exception {
    send(QUEUE, numbered(100));
    SessionPool pool = pool(AUTO_ACKNOWLEDGE, 3, (session, message) -> {});
    connection.createConnectionConsumer(QUEUE, null, pool, 5);
    pool.done.assertStaysEmpty();
    connection.start();
    assertThat(pool.done.take(100)).containsExactlyInAnyOrder(numbered(100));
    connection.close();
    assertThat(browse(QUEUE)).isEmpty();
  }

  @JmsTest
  void theSessionsOfAPoolWorkAtTheSameTime() throws Exception {
    Gate gate = new Gate();
    SessionPool pool =
        pool(
            AUTO_ACKNOWLEDGE,
            2,
            (session, message) -> {
              if (text(message).equals("slow")) {
                gate.pass();
              }
            });
    consume(pool);
    send(QUEUE, "slow", "a", "b");
    assertThat(pool.done.take(2)).containsExactly("a", "b");
    gate.open();
    assertThat(pool.done.take(1)).containsExactly("slow");
  }

  @JmsTest
  void aTransactedSessionCommitsOrRollsBackItsMessageWithItsSends() throws Exception {
    SessionPool pool =
        pool(
            SESSION_TRANSACTED,
            3,
            (session, message) -> {
              produce(session, OTHER_QUEUE, text(message));
              if (message.getJMSRedelivered()) {
                session.commit();
              } else {
                session.rollback();
              }
            });
    consume(pool);
    send(QUEUE, numbered(30));
    pool.done.take(60);
    connection.close();
    assertThat(browse(OTHER_QUEUE)).containsExactlyInAnyOrder(numbered(30));
    assertThat(browse(QUEUE)).isEmpty();
  }

  @JmsTest
  void whatAClientAcknowledgeSessionLeavesUnacknowledgedComesBack() throws Exception {
    SessionPool pool =
        pool(
            CLIENT_ACKNOWLEDGE,
            1,
            (session, message) -> {
              if (text(message).equals("a")) {
                message.acknowledge();
              }
            });
    consume(pool);
    send(QUEUE, "a", "b");
    pool.done.take(2);
    connection.close();
    assertRedelivery(next(consumer(QUEUE)), "b", 2);
  }

  @JmsTest
  void aListenerThatThrowsGetsItsMessageAgain() throws Exception {
    SessionPool pool =
        pool(
            AUTO_ACKNOWLEDGE,
            2,
            (session, message) -> {
              if (!message.getJMSRedelivered()) {
                throw new UnsupportedOperationException("thrown by the test");
              }
            });
    consume(pool);
    send(QUEUE, "a");
    assertRedelivery(pool.done.next(), "a", 2);
  }

  @JmsTest
  void aClosedOneLeavesLaterMessagesToOthers() throws Exception {
    SessionPool pool = pool(AUTO_ACKNOWLEDGE, 1, (session, message) -> {});
    ConnectionConsumer consumer = consume(pool);
    assertThat(consumer.getServerSessionPool()).isSameAs(pool);
    consumer.close();
    send(QUEUE, "a");
    pool.done.assertStaysEmpty();
    assertFirstDelivery(next(consumer(QUEUE)), "a");
  }

  @JmsTest
  void everyKindOfSubscriptionFeedsAPoolThroughItsSelector() throws Exception {
    SessionPool pool = pool(AUTO_ACKNOWLEDGE, 2, (session, message) -> {});
    assertThrows(
        InvalidSelectorException.class,
        () -> connection.createConnectionConsumer(TOPIC, "=", pool, 1));
    connection.createDurableConnectionConsumer(TOPIC, "durable", "p = 1", pool, 1).close();
    connection
        .createSharedDurableConnectionConsumer(TOPIC, "shared durable", "p = 2", pool, 1)
        .close();
    connection.createSharedConnectionConsumer(TOPIC, "shared", "p = 3", pool, 1);
    connection.createConnectionConsumer(TOPIC, "p = 4", pool, 1);
    for (int p = 0; p <= 4; p++) {
      send(TOPIC, message("" + p, "p", p));
    }
    connection.createDurableConnectionConsumer(TOPIC, "durable", "p = 1", pool, 1);
    connection.createSharedDurableConnectionConsumer(TOPIC, "shared durable", "p = 2", pool, 1);
    connection.start();
    assertThat(pool.done.take(4)).containsExactlyInAnyOrder("1", "2", "3", "4");
    pool.done.assertStaysEmpty();
  }

  private SessionPool pool(int mode, int size, SessionPool.Work work) throws Exception {
    connection = unstarted("clientID=server");
    return closedAfterwards(new SessionPool(connection, mode, size, work));
  }

  private ConnectionConsumer consume(SessionPool pool) throws JMSException {
    ConnectionConsumer consumer = connection.createConnectionConsumer(QUEUE, null, pool, 1);
    connection.start();
    return consumer;
  }
}
