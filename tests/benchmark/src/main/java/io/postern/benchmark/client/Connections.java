package io.postern.benchmark.client;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;

/** The connections that last for a run. A fault on any of them ends it. */
final class Connections {
  private final ConnectionFactory factory;
  private final List<Connection> opened = new ArrayList<>();

  Connections(ConnectionFactory factory) {
    this.factory = factory;
  }

  Connection open() throws JMSException {
    Connection connection = factory.createConnection();
    opened.add(connection);
    connection.setExceptionListener(Abort::because);
    return connection;
  }

  /** A session on a connection of its own. */
  Session session() throws JMSException {
    return open().createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  /** A transacted session on a connection of its own. */
  Session transactedSession() throws JMSException {
    return open().createSession(true, Session.SESSION_TRANSACTED);
  }

  /** Call once the listeners are set. */
  void start() throws JMSException {
    for (Connection connection : opened) {
      connection.start();
    }
  }

  /** Not for after a fault: closing a stuck connection would hang, and hide it. */
  void close() throws JMSException {
    for (Connection connection : opened) {
      connection.close();
    }
  }
}
