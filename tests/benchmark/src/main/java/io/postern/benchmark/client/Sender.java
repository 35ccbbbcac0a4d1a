package io.postern.benchmark.client;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;

/** A JMS producer of stamped messages. */
record Sender(Session session, MessageProducer producer, Payload payload, int number) {
  static Sender open(
      Session session, Destination destination, int deliveryMode, Payload payload, int number)
      throws JMSException {
    MessageProducer producer = session.createProducer(destination);
    producer.setDeliveryMode(deliveryMode);
    return new Sender(session, producer, payload, number);
  }

  Message create(long sequence) throws JMSException {
    return payload.create(session, Stamp.of(number, sequence));
  }

  void send(long sequence) throws JMSException {
    producer.send(create(sequence));
  }

  void sendAndCommit(long first, int count) throws JMSException {
    for (int i = 0; i < count; i++) {
      send(first + i);
    }
    session.commit();
  }
}
