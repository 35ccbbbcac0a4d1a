package io.postern.conformance;

import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.produce;
import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.DUPS_OK_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.TransactionRolledBackException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Each kind of producer sending to each kind of consumer, with a {@link Ledger} for every pair. */
final class Traffic {
  enum Sender {
    BLOCKING,
    ASYNCHRONOUS,
    TRANSACTED
  }

  /** The name of each is that of its queue. */
  enum Receiver {
    AUTO(AUTO_ACKNOWLEDGE),
    CLIENT(CLIENT_ACKNOWLEDGE),
    TRANSACTED(SESSION_TRANSACTED),
    /** Drained only at the end, so that no redelivery can hide a message that was stored twice. */
    PARKED(DUPS_OK_ACKNOWLEDGE);

    final int mode;

    Receiver(int mode) {
      this.mode = mode;
    }
  }

  /** The transacted consumer passes each message on to here, within its transaction. */
  private static final String FORWARDED = "FORWARDED";

  private static final int BATCH = 8;
  private static final int MOST_UNCONFIRMED = 64;

  final AtomicLong rollbacks = new AtomicLong();
  private final Map<String, Ledger> ledgers = new ConcurrentHashMap<>();
  private volatile boolean isStopping;

  long confirmedCount() {
    return ledgers.values().stream().mapToLong(Ledger::confirmedCount).sum();
  }

  long acknowledgedCount() {
    return ledgers.values().stream().mapToLong(Ledger::acknowledgedCount).sum();
  }

  void stopSending() {
    isStopping = true;
  }

  List<String> audit() {
    return ledgers.values().stream().flatMap(ledger -> ledger.audit().stream()).limit(20).toList();
  }

  void send(Connection connection, Sender sender) throws Exception {
    Session session =
        connection.createSession(
            sender == Sender.TRANSACTED ? SESSION_TRANSACTED : AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(null);
    Inbox completions = new Inbox();
    Deque<Runnable> unconfirmed = new ArrayDeque<>();
    for (int number = 0; !isStopping; number++) {
      for (Receiver receiver : Receiver.values()) {
        Message message = compose(session, receiver.name(), sender.name(), number, unconfirmed);
        Queue queue = session.createQueue(receiver.name());
        if (sender == Sender.ASYNCHRONOUS) {
          producer.send(queue, message, completions);
        } else {
          producer.send(queue, message);
        }
      }
      if (sender == Sender.ASYNCHRONOUS) {
        while (unconfirmed.size() > MOST_UNCONFIRMED) {
          completions.next();
          unconfirmed.remove().run();
        }
      } else if (sender == Sender.BLOCKING || number % 3 == 2) {
        conclude(session, unconfirmed);
      }
    }
    for (int i = 0; sender == Sender.ASYNCHRONOUS && i < unconfirmed.size(); i++) {
      completions.next();
    }
    conclude(session, unconfirmed);
  }

  /** Tells each receiver that nothing more will come. Call it when the senders have returned. */
  void sendEnds(Session session) throws JMSException {
    for (Receiver receiver : Receiver.values()) {
      produce(session, session.createQueue(receiver.name()), "end");
    }
  }

  void receive(Connection connection, Receiver receiver) throws JMSException {
    receive(connection.createSession(receiver.mode), receiver.name());
  }

  void receiveForwarded(Connection connection) throws JMSException {
    receive(connection.createSession(DUPS_OK_ACKNOWLEDGE), FORWARDED);
  }

  private void receive(Session session, String queue) throws JMSException {
    MessageConsumer consumer = session.createConsumer(session.createQueue(queue));
    MessageProducer forwarder = session.createProducer(session.createQueue(FORWARDED));
    int batch =
        session.getTransacted() || session.getAcknowledgeMode() == CLIENT_ACKNOWLEDGE ? BATCH : 1;
    Deque<Runnable> unacknowledged = new ArrayDeque<>();
    while (true) {
      Message message = consumer.receive();
      boolean isEnd = message instanceof TextMessage;
      if (!isEnd) {
        String sender = message.getStringProperty("sender");
        int number = message.getIntProperty("number");
        payload(queue, number).assertIsBodyOf(message);
        Ledger ledger = ledger(queue, sender);
        ledger.delivered(number, message.getJMSRedelivered());
        unacknowledged.add(() -> ledger.acknowledged(number));
        if (session.getTransacted()) {
          forwarder.send(compose(session, FORWARDED, sender, number, unacknowledged));
        }
      } else if (session.getTransacted()) {
        forwarder.send(message);
      }
      if (isEnd || unacknowledged.size() >= batch) {
        message.acknowledge();
        if (conclude(session, unacknowledged) && isEnd) {
          assertNothingWaits(consumer);
          return;
        }
      }
    }
  }

  /** Makes a message, and adds the entry that is due once its send is confirmed. */
  private Message compose(
      Session session, String queue, String sender, int number, Deque<Runnable> entries)
      throws JMSException {
    Message message = payload(queue, number).in(session);
    message.setStringProperty("sender", sender);
    message.setIntProperty("number", number);
    entries.add(() -> ledger(queue, sender).confirmed(number));
    return message;
  }

  /** Commits if there is a transaction, and makes the entries unless it was rolled back. */
  private boolean conclude(Session session, Deque<Runnable> entries) throws JMSException {
    try {
      if (session.getTransacted()) {
        session.commit();
      }
      entries.forEach(Runnable::run);
      return true;
    } catch (TransactionRolledBackException e) {
      rollbacks.incrementAndGet();
      return false;
    } finally {
      entries.clear();
    }
  }

  private Ledger ledger(String queue, String sender) {
    return ledgers.computeIfAbsent(sender + " to " + queue, Ledger::new);
  }

  /** What is consumed at once is bulky, and now and then chunked, so that compaction has work. */
  private static Payload payload(String queue, int number) {
    if (queue.equals(FORWARDED) || queue.equals(Receiver.PARKED.name())) {
      return new Payload(number, 16);
    }
    return new Payload(number, number % 1000 == 999 ? 3 << 20 : number % 8 << 10);
  }
}
