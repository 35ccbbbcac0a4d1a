package io.postern.jms;

/** A JNDI name from the {@code <jndi>} section of a broker's configuration. */
public final class ServedName {
  /** What a name is bound to. The order is that of the kind byte in {@code Native.directory}. */
  public enum Kind {
    FACTORY,
    QUEUE,
    TOPIC
  }

  private final Kind kind;
  private final String name;
  private final String value;

  ServedName(Kind kind, String name, String value) {
    this.kind = kind;
    this.name = name;
    this.value = value;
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
