package io.postern.benchmark.client;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;

/** A listener whose faults end the run, where a provider would only deliver the message again. */
@FunctionalInterface
interface Listener extends MessageListener {
  void consume(Message message) throws JMSException;

  @Override
  default void onMessage(Message message) {
    try {
      consume(message);
    } catch (JMSException | RuntimeException fault) {
      Abort.because(fault);
    }
  }
}
