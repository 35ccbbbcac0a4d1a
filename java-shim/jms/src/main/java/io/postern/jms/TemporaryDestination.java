package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import org.jspecify.annotations.Nullable;

/** A destination that ends with the connection that made it. */
abstract class TemporaryDestination extends PosternDestination {
  private static final long serialVersionUID = 1L;

  /** The connection that made or received this object. The broker knows whether it is the owner. */
  private final transient @Nullable PosternConnection connection;

  TemporaryDestination(String name, @Nullable PosternConnection connection) {
    super(name);
    this.connection = connection;
  }

  /** Whether a name has the form that Rust gives these: a mark of the connection, and a number. */
  static boolean isName(String name) {
    // The first test spares every ordinary name the cost of a regular expression.
    return name.startsWith("temporary-") && name.matches("temporary-[0-9a-f]{32}-[0-9]+");
  }

  public final void delete() throws JMSException {
    if (connection == null) {
      throw Errors.illegalState("only the connection that made " + this + " can delete it");
    }
    connection.deleteTemporary(this);
  }

  /** A temporary queue. */
  static final class OfQueue extends TemporaryDestination implements TemporaryQueue {
    private static final long serialVersionUID = 1L;

    OfQueue(String name, @Nullable PosternConnection connection) {
      super(name, connection);
    }

    @Override
    public String getQueueName() {
      return getPhysicalName();
    }

    @Override
    byte kind() {
      return TEMPORARY_QUEUE;
    }
  }

  /** A temporary topic. */
  static final class OfTopic extends TemporaryDestination implements TemporaryTopic {
    private static final long serialVersionUID = 1L;

    OfTopic(String name, @Nullable PosternConnection connection) {
      super(name, connection);
    }

    @Override
    public String getTopicName() {
      return getPhysicalName();
    }

    @Override
    byte kind() {
      return TEMPORARY_TOPIC;
    }
  }
}
