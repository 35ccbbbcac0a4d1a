package io.postern.jms;

import jakarta.jms.JMSException;

/** A JNDI name from the {@code <jndi>} section of a broker's configuration. */
public final class ServedName {
  /** What a name is bound to. */
  public enum Kind {
    FACTORY,
    QUEUE,
    TOPIC
  }

  private final Kind kind;
  private final String name;
  private final String value;

  private ServedName(Kind kind, String name, String value) {
    this.kind = kind;
    this.name = name;
    this.value = value;
  }

  /** Reads one entry of the result of {@link Native#directory}. */
  static ServedName read(Decoder in) throws JMSException {
    byte kind = in.getByte();
    return new ServedName(
        kind == PosternDestination.QUEUE
            ? Kind.QUEUE
            : kind == PosternDestination.TOPIC ? Kind.TOPIC : Kind.FACTORY,
        in.getString(),
        in.getString());
  }

  public Kind kind() {
    return kind;
  }

  public String name() {
    return name;
  }

  /** Returns the destination's physical name, or the factory's client id, empty if it has none. */
  public String value() {
    return value;
  }
}
