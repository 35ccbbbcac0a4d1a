package io.postern.benchmark.client;

import io.postern.benchmark.client.Audit.Tally;
import io.postern.benchmark.plan.Figure;
import io.postern.benchmark.plan.Signals;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.concurrent.atomic.AtomicLong;

/** Fills a queue, and drains it after the runner has killed and restarted the broker. */
record Backlog(int size) {
  private static final int TRANSACTION = 500;

  void fill(Jndi jndi, long brokerPid) throws JMSException {
    Connections connections = new Connections(jndi.factory());
    Session session = connections.transactedSession();
    Sender sender =
        Sender.open(session, jndi.queue(), DeliveryMode.PERSISTENT, BytesPayload.kibibyte(), 0);
    AtomicLong sent = new AtomicLong();
    Meter meter = new Meter(brokerPid, sent::get);
    while (sent.get() < size) {
      int count = (int) Math.min(TRANSACTION, size - sent.get());
      sender.sendAndCommit(sent.getAndAdd(count), count);
    }
    Meter.Interval interval = meter.stop();
    Meter.report(Figure.FILL_RATE, interval.rate());
    Meter.report(Figure.FILL_CPU_US, interval.cpuUs());
    connections.close();
    System.out.println(Signals.FILLED);
  }

  void drain(Jndi jndi, long brokerPid) throws JMSException, InterruptedException {
    Audit audit = Audit.oneToOne();
    Tally tally = audit.tally(0);
    Payload payload = BytesPayload.kibibyte();
    Connections connections = new Connections(jndi.factory());
    Session session = connections.transactedSession();
    MessageConsumer consumer = session.createConsumer(jndi.queue());
    Listener listener =
        message -> {
          long stamp = payload.check(message);
          long count = Stamp.sequence(stamp) + 1;
          if (count == 1) {
            System.out.println(Signals.FIRST_MESSAGE);
          }
          if (count % TRANSACTION == 0 || count == size) {
            session.commit();
          }
          tally.add(stamp);
        };
    consumer.setMessageListener(listener);
    Meter meter = new Meter(brokerPid, audit::deliveries);
    connections.start();
    Patience.await(audit::deliveries, size);
    Meter.Interval interval = meter.stop();
    Meter.report(Figure.DRAIN_RATE, interval.rate());
    Meter.report(Figure.DRAIN_CPU_US, interval.cpuUs());
    connections.close();
    audit.verify(0, size);
  }
}
