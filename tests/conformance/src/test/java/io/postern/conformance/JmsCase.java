package io.postern.conformance;

import static io.postern.conformance.Messages.browsed;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.produce;
import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.postern.jms.PosternConnectionFactory;
import io.postern.jms.PosternQueue;
import io.postern.jms.PosternTopic;
import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.function.Executable;

/** Gives a {@link JmsTest} connections to its broker, and closes them afterwards. */
abstract class JmsCase {
  static final Queue QUEUE = new PosternQueue("orders");
  static final Queue OTHER_QUEUE = new PosternQueue("invoices");
  static final Queue DLQ = new PosternQueue("DLQ");
  static final Topic TOPIC = new PosternTopic("prices");
  static final Topic OTHER_TOPIC = new PosternTopic("news");

  Broker broker;
  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();
  private Session sender;

  @AfterEach
  final void closeConnections() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  final <T extends AutoCloseable> T closedAfterwards(T resource) {
    opened.push(resource);
    return resource;
  }

  final PosternConnectionFactory factory(String... options) throws Exception {
    return new PosternConnectionFactory(broker.url(options));
  }

  final Connection unstarted(String... options) throws Exception {
    return closedAfterwards(factory(options).createConnection());
  }

  final Connection connect(String... options) throws Exception {
    Connection connection = unstarted(options);
    connection.start();
    return connection;
  }

  /** A session on a new, started connection. */
  final Session session(int mode) throws Exception {
    return connect().createSession(mode);
  }

  final Session session(String... options) throws Exception {
    return connect(options).createSession();
  }

  final JMSContext context(int mode) throws Exception {
    return closedAfterwards(factory().createContext(mode));
  }

  final JMSContext context() throws Exception {
    return context(AUTO_ACKNOWLEDGE);
  }

  final MessageConsumer consumer(Destination destination) throws Exception {
    return session().createConsumer(destination);
  }

  /** The session that {@code send} uses. It has a connection to itself. */
  final Session sender() throws Exception {
    if (sender == null) {
      sender = session();
    }
    return sender;
  }

  final void send(Destination destination, String... texts) throws Exception {
    produce(sender(), destination, texts);
  }

  final void send(Destination destination, Message message) throws Exception {
    try (MessageProducer producer = sender().createProducer(destination)) {
      producer.send(message);
    }
  }

  /** A text message with one property. */
  final TextMessage message(String text, String property, Object value) throws Exception {
    TextMessage message = sender().createTextMessage(text);
    message.setObjectProperty(property, value);
    return message;
  }

  final List<String> browse(Queue queue) throws Exception {
    return browsed(sender().createBrowser(queue));
  }

  /** Sends a message, and returns it as a consumer receives it. */
  @SuppressWarnings("unchecked")
  final <M extends Message> M roundTrip(M message) throws Exception {
    send(QUEUE, message);
    try (MessageConsumer consumer = sender().createConsumer(QUEUE)) {
      return (M) next(consumer);
    }
  }

  static void assertAllThrow(Class<? extends Throwable> expected, Executable... calls) {
    for (int i = 0; i < calls.length; i++) {
      assertThrows(expected, calls[i], "call " + (i + 1));
    }
  }
}
