package io.postern.benchmark.client;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;

import io.postern.benchmark.client.Audit.Sharing;
import io.postern.benchmark.client.Audit.Tally;
import io.postern.benchmark.plan.Row;
import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.HdrHistogram.SingleWriterRecorder;

/** The timed rows. Each sets its consumers listening, and returns its producers unstarted. */
final class Workloads {
  private static final int TRANSACTION = 100;
  private static final int SUBSCRIBERS = 8;
  private static final int SELECTOR_CONNECTIONS = 8;

  /** The usual lead would be 20 GiB of large messages. */
  private static final int LARGE_LEAD = 256;

  private final Jndi jndi;
  private final Connections connections;
  private final Latency latency;

  Workloads(Jndi jndi, Connections connections, Latency latency) {
    this.jndi = jndi;
    this.connections = connections;
    this.latency = latency;
  }

  Producers setUp(Row row) throws JMSException {
    return switch (row) {
      case STREAM, EMBEDDED_STREAM -> stream(jndi.queue(), 1, BytesPayload::kibibyte);
      case TEXT -> stream(jndi.queue(), 1, TextPayload::new);
      case FANOUT -> stream(jndi.topic(), SUBSCRIBERS, TextPayload::new);
      case DURABLE_1, EMBEDDED_DURABLE_1 -> durable(1, 1, Producers.LEAD, BytesPayload::kibibyte);
      case DURABLE_16 -> durable(16, 4, Producers.LEAD, BytesPayload::kibibyte);
      case LARGE -> durable(1, 1, LARGE_LEAD, BytesPayload::mebibyte);
      case BATCH -> batch();
      case SELECTORS -> selectors();
      case RPC -> rpc();
      case ASYNC -> async();
      case NEEDLE -> needle();
      case CHURN -> churn();
      case PACED_DURABLE -> paced(PERSISTENT);
      case PACED_STREAM -> paced(NON_PERSISTENT);
      case BACKLOG, STARTUP -> throw new IllegalArgumentException(row + " is not a timed row");
    };
  }

  private Producers stream(Destination destination, int consumers, Supplier<Payload> payloads)
      throws JMSException {
    Audit audit = new Audit(Sharing.EVERY, 1, consumers);
    for (int consumer = 0; consumer < consumers; consumer++) {
      listen(destination, payloads.get(), audit.tally(consumer));
    }
    Sender sender =
        Sender.open(connections.session(), destination, NON_PERSISTENT, payloads.get(), 0);
    return new Producers(audit).add(sender::send);
  }

  private Producers durable(int producers, int consumers, int lead, Supplier<Payload> payloads)
      throws JMSException {
    Audit audit = new Audit(consumers == 1 ? Sharing.EVERY : Sharing.ANY, producers, consumers);
    for (int consumer = 0; consumer < consumers; consumer++) {
      listen(jndi.queue(), payloads.get(), audit.tally(consumer));
    }
    Producers all = new Producers(audit, lead, 1);
    for (int producer = 0; producer < producers; producer++) {
      Sender sender =
          Sender.open(connections.session(), jndi.queue(), PERSISTENT, payloads.get(), producer);
      all.add(latency.timed(sender::send));
    }
    return all;
  }

  private Producers batch() throws JMSException {
    Audit audit = Audit.oneToOne();
    Tally tally = audit.tally(0);
    Payload payload = BytesPayload.kibibyte();
    Session consuming = connections.transactedSession();
    listen(
        consuming.createConsumer(jndi.queue()),
        message -> {
          long stamp = payload.check(message);
          if (Stamp.sequence(stamp) % TRANSACTION == TRANSACTION - 1) {
            consuming.commit();
          }
          tally.add(stamp);
        });
    Sender sender = sender(connections.transactedSession(), PERSISTENT);
    return new Producers(audit, Producers.LEAD, TRANSACTION)
        .add(latency.timed(first -> sender.sendAndCommit(first, TRANSACTION)));
  }

  private Producers selectors() throws JMSException {
    Audit audit = new Audit(Sharing.IN_TURN, 1, TextPayload.CUSTOMERS);
    Payload payload = new TextPayload();
    for (int first = 0; first < SELECTOR_CONNECTIONS; first++) {
      Connection connection = connections.open();
      for (int customer = first;
          customer < TextPayload.CUSTOMERS;
          customer += SELECTOR_CONNECTIONS) {
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        Tally tally = audit.tally(customer);
        listen(
            session.createConsumer(jndi.topic(), TextPayload.selector(customer)),
            message -> tally.add(payload.check(message)));
      }
    }
    Sender sender = Sender.open(connections.session(), jndi.topic(), NON_PERSISTENT, payload, 0);
    return new Producers(audit).add(sender::send);
  }

  private Producers rpc() throws JMSException {
    Session serving = connections.session();
    MessageProducer replier = serving.createProducer(null);
    replier.setDeliveryMode(NON_PERSISTENT);
    Payload payload = BytesPayload.kibibyte();
    listen(
        serving.createConsumer(jndi.queue()),
        request ->
            replier.send(request.getJMSReplyTo(), payload.create(serving, payload.check(request))));

    Audit audit = Audit.oneToOne();
    Sender requester = sender(connections.session(), NON_PERSISTENT);
    Destination replyTo = requester.session().createTemporaryQueue();
    MessageConsumer replies = requester.session().createConsumer(replyTo);
    return new Producers(audit)
        .add(
            latency.timed(
                sequence -> {
                  Message request = requester.create(sequence);
                  request.setJMSReplyTo(replyTo);
                  requester.producer().send(request);
                  audit.tally(0).add(requester.payload().check(Patience.receive(replies)));
                }));
  }

  private Producers async() throws JMSException {
    Audit audit = Audit.oneToOne();
    listen(jndi.queue(), BytesPayload.kibibyte(), audit.tally(0));
    Sender sender = sender(connections.session(), PERSISTENT);
    Confirmations confirmations = new Confirmations();
    return new Producers(audit)
        .add(
            sequence -> {
              confirmations.admit(sequence);
              sender.producer().send(sender.create(sequence), confirmations);
            });
  }

  /** Each step takes a message from a random depth, and sends another to keep the queue deep. */
  private Producers needle() throws JMSException {
    Sender sender = sender(connections.session(), NON_PERSISTENT);
    Session taking = connections.session();
    long[] waiting = LongStream.range(0, Row.NEEDLE_DEPTH).toArray();
    for (long sequence : waiting) {
      sendCorrelated(sender, sequence);
    }
    Audit takes = Audit.oneToOne();
    SplittableRandom random = new SplittableRandom(Row.NEEDLE_DEPTH);
    Producers.Step take = latency.timed(sequence -> take(taking, sender.payload(), sequence));
    return new Producers(takes)
        .add(
            step -> {
              // The first take is of the last message, so no later one waits for the fill.
              int slot = step == 0 ? waiting.length - 1 : random.nextInt(waiting.length);
              take.run(waiting[slot]);
              waiting[slot] = waiting.length + step;
              sendCorrelated(sender, waiting[slot]);
              takes.tally(0).add(Stamp.of(0, step));
            });
  }

  private static void sendCorrelated(Sender sender, long sequence) throws JMSException {
    Message message = sender.create(sequence);
    message.setJMSCorrelationID("order-" + sequence);
    sender.producer().send(message);
  }

  private void take(Session session, Payload payload, long sequence) throws JMSException {
    String selector = "JMSCorrelationID = 'order-" + sequence + "'";
    try (MessageConsumer consumer = session.createConsumer(jndi.queue(), selector)) {
      long stamp = payload.check(Patience.receive(consumer));
      if (stamp != Stamp.of(0, sequence)) {
        throw new CheckFailure(stamp, "does not match " + selector);
      }
    }
  }

  private Producers churn() throws JMSException {
    Audit audit = Audit.oneToOne();
    listen(jndi.queue(), BytesPayload.kibibyte(), audit.tally(0));
    Payload payload = BytesPayload.kibibyte();
    return new Producers(audit)
        .add(
            latency.timed(
                sequence -> {
                  try (Connection connection = jndi.factory().createConnection();
                      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
                      MessageProducer producer = session.createProducer(jndi.queue())) {
                    producer.send(payload.create(session, Stamp.of(0, sequence)));
                  }
                }));
  }

  private Producers paced(int deliveryMode) throws JMSException {
    Audit audit = Audit.oneToOne();
    Payload payload = BytesPayload.kibibyte();
    Pace pace = new Pace();
    SingleWriterRecorder recorder = latency.recorder();
    listen(
        connections.session().createConsumer(jndi.queue()),
        message -> {
          long stamp = payload.check(message);
          recorder.recordValue(pace.lateNs(Stamp.sequence(stamp)));
          audit.tally(0).add(stamp);
        });
    Sender sender = sender(connections.session(), deliveryMode);
    return new Producers(audit)
        .add(
            sequence -> {
              pace.awaitTurn(sequence);
              sender.send(sequence);
            });
  }

  private Sender sender(Session session, int deliveryMode) throws JMSException {
    return Sender.open(session, jndi.queue(), deliveryMode, BytesPayload.kibibyte(), 0);
  }

  private void listen(Destination destination, Payload payload, Tally tally) throws JMSException {
    listen(
        connections.session().createConsumer(destination),
        message -> tally.add(payload.check(message)));
  }

  private static void listen(MessageConsumer consumer, Listener listener) throws JMSException {
    consumer.setMessageListener(listener);
  }
}
