package io.postern.jms;

import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;
import jakarta.jms.Topic;
import org.jspecify.annotations.Nullable;

/** What a consumer asks the broker for. Rust judges it; here it only has to be fit to pass on. */
final class Subscription {
  final PosternDestination destination;
  final @Nullable String selector;
  private final @Nullable String name;
  private final int flags;

  private Subscription(
      @Nullable Destination destination,
      @Nullable String selector,
      @Nullable String name,
      int flags)
      throws JMSException {
    this.destination = PosternDestination.of(destination);
    this.selector = checkedSelector(selector);
    this.name = name;
    this.flags = flags;
  }

  static Subscription unnamed(
      @Nullable Destination destination, @Nullable String selector, boolean noLocal)
      throws JMSException {
    // On a queue noLocal has no defined meaning, and frameworks pass it all the same.
    boolean applies = noLocal && PosternDestination.of(destination).isTopic();
    return new Subscription(destination, selector, null, applies ? Native.NO_LOCAL : 0);
  }

  /** Takes the consumer flags of {@link Native}. */
  static Subscription named(
      @Nullable Topic topic, @Nullable String name, @Nullable String selector, int flags)
      throws JMSException {
    return new Subscription(topic, selector, checkedName(name), flags);
  }

  /** Returns the selector, or null for an empty one. */
  static @Nullable String checkedSelector(@Nullable String selector) throws JMSException {
    String fault = Utf8.fault(selector);
    if (fault != null) {
      throw new InvalidSelectorException("the selector " + fault);
    }
    return selector == null || selector.isEmpty() ? null : selector;
  }

  static String checkedName(@Nullable String name) throws JMSException {
    String fault = Utf8.fault(name);
    if (name == null || fault != null) {
      throw new InvalidDestinationException(
          "the subscription's name " + (name == null ? "is null" : fault));
    }
    return name;
  }

  boolean isNoLocal() {
    return (flags & Native.NO_LOCAL) != 0;
  }

  /** Opens a consumer, and returns its id. */
  int open(PosternSession session) throws JMSException {
    Channel channel = session.channel;
    try {
      long ticket =
          Native.openConsumer(
              channel.handle,
              session.id,
              destination.kind(),
              destination.checkedName(),
              selector,
              name,
              flags);
      return Decoder.intAt(channel.await(ticket, session.lifetime), 0);
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }
}
