package io.postern.jms;

import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.Topic;
import java.io.Serializable;
import javax.naming.Reference;
import javax.naming.StringRefAddr;
import org.jspecify.annotations.Nullable;

/** A queue or a topic. Two are equal if they are of one kind and have one name. */
public abstract class PosternDestination implements Destination, Serializable {
  static final byte QUEUE = 1;
  static final byte TOPIC = 2;
  static final byte TEMPORARY_QUEUE = 3;
  static final byte TEMPORARY_TOPIC = 4;

  private static final long serialVersionUID = 1L;

  private String physicalName;
  private transient volatile byte @Nullable [] encoded;

  PosternDestination(String physicalName) {
    this.physicalName = physicalName;
  }

  /** Returns the destination itself, or one with the kind and name of another provider's. */
  static PosternDestination of(@Nullable Destination destination) throws JMSException {
    if (destination instanceof PosternDestination) {
      return (PosternDestination) destination;
    }
    if (destination == null) {
      throw new InvalidDestinationException("the destination is null");
    }
    // Some providers have one class for both kinds, which has a name only as the kind that it is.
    String queue = destination instanceof Queue ? ((Queue) destination).getQueueName() : null;
    if (queue != null) {
      return of(destination instanceof TemporaryQueue ? TEMPORARY_QUEUE : QUEUE, queue, null);
    }
    String topic = destination instanceof Topic ? ((Topic) destination).getTopicName() : null;
    if (topic != null) {
      return of(destination instanceof TemporaryTopic ? TEMPORARY_TOPIC : TOPIC, topic, null);
    }
    throw new InvalidDestinationException(
        "this " + destination.getClass().getName() + " has neither a queue name nor a topic name");
  }

  /** Makes a destination. A temporary one is deleted through the given connection. */
  static PosternDestination of(int kind, String name, @Nullable PosternConnection connection) {
    switch (kind) {
      case QUEUE:
        return new PosternQueue(name);
      case TOPIC:
        return new PosternTopic(name);
      case TEMPORARY_QUEUE:
        return new TemporaryDestination.OfQueue(name, connection);
      default:
        return new TemporaryDestination.OfTopic(name, connection);
    }
  }

  /**
   * Makes the queue or topic that an application names. Reply addresses travel as text, so the name
   * may be that of a temporary one, and a reply to an ordinary queue of that name would never be
   * read.
   */
  static PosternDestination named(byte kind, String name, PosternConnection connection)
      throws JMSException {
    PosternDestination ordinary = of(kind, name, null);
    if (!TemporaryDestination.isName(ordinary.checkedName())) {
      return ordinary;
    }
    return of(kind == QUEUE ? TEMPORARY_QUEUE : TEMPORARY_TOPIC, name, connection);
  }

  /** Returns the name that the broker knows this destination by. */
  public String getPhysicalName() {
    return physicalName;
  }

  abstract byte kind();

  final boolean isTopic() {
    return kind() == TOPIC || kind() == TEMPORARY_TOPIC;
  }

  final Queue asQueue() throws JMSException {
    if (isTopic()) {
      throw new InvalidDestinationException(this + " is not a queue");
    }
    return (Queue) this;
  }

  final Topic asTopic() throws JMSException {
    if (!isTopic()) {
      throw new InvalidDestinationException(this + " is not a topic");
    }
    return (Topic) this;
  }

  final void rename(String name) {
    physicalName = name;
    encoded = null;
  }

  /** Returns the name, once it is known to be one that Rust can take. */
  final String checkedName() throws JMSException {
    if (physicalName == null) {
      throw new InvalidDestinationException("the destination's name is null");
    }
    String fault = Utf8.fault(physicalName);
    if (fault != null) {
      throw new InvalidDestinationException("the destination's name " + fault);
    }
    return physicalName;
  }

  /** Returns this destination as a message's head holds it. The array is shared. */
  final byte[] encoded() throws JMSException {
    byte[] bytes = encoded;
    if (bytes == null) {
      Encoder encoder = new Encoder();
      encoder.putByte(kind());
      encoder.putString(checkedName());
      bytes = encoder.toByteArray();
      encoded = bytes;
    }
    return bytes;
  }

  final Reference reference() {
    return new Reference(
        getClass().getName(),
        new StringRefAddr("physicalName", physicalName),
        "io.postern.jndi.PosternObjectFactory",
        null);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof PosternDestination
        && kind() == ((PosternDestination) other).kind()
        && physicalName.equals(((PosternDestination) other).physicalName);
  }

  @Override
  public final int hashCode() {
    return 31 * physicalName.hashCode() + kind();
  }

  @Override
  public final String toString() {
    return (kind() > TOPIC ? "temp-" : "") + (isTopic() ? "topic://" : "queue://") + physicalName;
  }
}
