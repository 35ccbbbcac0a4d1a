package io.postern.jms;

import jakarta.jms.JMSException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Whether a connection, or something made from one, is open. It ends with its parent.
 *
 * <p>Closing has two steps. In the first, delivery stops, while listeners that are still running
 * keep full use of everything. After the second, calls are refused.
 */
final class Lifetime {
  private final String name;
  private final @Nullable Lifetime parent;
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile boolean closing;

  Lifetime(String name, @Nullable Lifetime parent) {
    this.name = name;
    this.parent = parent;
  }

  void beginClosing() {
    closing = true;
  }

  /** Returns true to the one caller that is to do the closing, unless the parent's has done it. */
  boolean end() {
    closing = true;
    return !closed.getAndSet(true) && (parent == null || !parent.isClosed());
  }

  /** Whether closing has begun, or is over. */
  boolean isClosing() {
    return closing || (parent != null && parent.isClosing());
  }

  boolean isClosed() {
    return closed.get() || (parent != null && parent.isClosed());
  }

  void checkOpen() throws JMSException {
    if (isClosed()) {
      throw Errors.illegalState("the " + closedPart() + " is closed");
    }
  }

  /** Names the outermost of the things that are closed. */
  String closedPart() {
    return parent != null && parent.isClosed() ? parent.closedPart() : name;
  }
}
