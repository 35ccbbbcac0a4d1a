package io.postern.benchmark.client;

import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** The producing threads of a timed row, held to a bounded lead over the consumers. */
final class Producers {
  /** Sends the message with this sequence number, or the transaction that starts with it. */
  @FunctionalInterface
  interface Step {
    void run(long sequence) throws JMSException;
  }

  static final int LEAD = 20_000;

  /** A full lead lasts ten such naps even at two million messages a second. */
  private static final long NAP_NS = 1_000_000;

  private final Audit audit;
  private final int leadEach;
  private final int messagesPerStep;
  private final List<Loop> loops = new ArrayList<>();
  private volatile boolean stopping;

  Producers(Audit audit, int lead, int messagesPerStep) {
    this.audit = audit;
    this.leadEach = lead / audit.producers();
    this.messagesPerStep = messagesPerStep;
  }

  Producers(Audit audit) {
    this(audit, LEAD, 1);
  }

  Producers add(Step step) {
    loops.add(new Loop(loops.size(), step));
    return this;
  }

  long deliveries() {
    return audit.deliveries();
  }

  void start() {
    loops.forEach(Thread::start);
  }

  /** Stops sending, and waits for what is on its way as long as any of it arrives. */
  void stop() throws InterruptedException {
    stopping = true;
    for (Loop loop : loops) {
      loop.join();
      Patience.await(() -> audit.consumed(loop.number), loop.sent);
    }
  }

  /** Call once the consumers are closed, so that a late repeat is caught too. */
  void verify() {
    loops.forEach(loop -> audit.verify(loop.number, loop.sent));
  }

  private final class Loop extends Thread {
    private final int number;
    private final Step step;
    private long sent;

    Loop(int number, Step step) {
      super("producer-" + number);
      this.number = number;
      this.step = step;
    }

    @Override
    public void run() {
      long sequence = 0;
      try {
        while (!stopping) {
          // The consumers' counts are read once per stretch, not once per message.
          long limit = audit.consumed(number) + leadEach;
          if (limit - sequence < leadEach / 8) {
            LockSupport.parkNanos(NAP_NS);
          } else {
            sequence = sendUpTo(sequence, limit);
          }
        }
      } catch (JMSException | RuntimeException fault) {
        Abort.because(fault);
      }
      sent = sequence;
    }

    private long sendUpTo(long first, long limit) throws JMSException {
      long sequence = first;
      for (; sequence + messagesPerStep <= limit && !stopping; sequence += messagesPerStep) {
        step.run(sequence);
      }
      return sequence;
    }
  }
}
