package io.postern.benchmark.client;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.util.function.LongSupplier;

/** Waits that give up when the provider has gone quiet. */
final class Patience {
  private static final long QUIET_MS = 20_000;
  private static final long NAP_MS = 5;

  private Patience() {}

  /** Returns when the count reaches the goal or has stopped rising. The caller checks which. */
  static void await(LongSupplier count, long goal) throws InterruptedException {
    long last = count.getAsLong();
    for (long quietMs = 0; last < goal && quietMs < QUIET_MS; ) {
      Thread.sleep(NAP_MS);
      long now = count.getAsLong();
      quietMs = now == last ? quietMs + NAP_MS : 0;
      last = now;
    }
  }

  static Message receive(MessageConsumer consumer) throws JMSException {
    Message message = consumer.receive(QUIET_MS);
    if (message == null) {
      throw new CheckFailure("no message came within " + QUIET_MS + " ms");
    }
    return message;
  }
}
