package io.postern.benchmark.client;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;

/**
 * Makes and checks messages. The stamp picks the content from a pool made beforehand, so a consumer
 * knows every byte to expect, and neither side formats or generates anything per message.
 */
interface Payload {
  Message create(Session session, long stamp) throws JMSException;

  /** Reads the whole message and returns its stamp, or throws {@link CheckFailure}. */
  long check(Message message) throws JMSException;
}
