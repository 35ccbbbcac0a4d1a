package io.postern.jms;

import jakarta.jms.CompletionListener;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The path of every message that a session sends. */
final class Sender {
  final Completions completions;
  private final Channel channel;
  private final int session;

  /**
   * Taken out for each send. Applications do share a session between threads, against the rules,
   * and a second thread then makes a writer of its own instead of mixing two messages in one
   * buffer.
   */
  private final AtomicReference<@Nullable MessageWriter> spare = new AtomicReference<>();

  Sender(Channel channel, int session, Lifetime lifetime) {
    this.channel = channel;
    this.session = session;
    completions = new Completions(channel, lifetime);
  }

  /** Sends a message. Without a listener, it returns only when the send is complete. */
  void send(
      Lifetime producer,
      PosternDestination destination,
      @Nullable Message message,
      SendOptions options,
      @Nullable CompletionListener listener)
      throws JMSException {
    if (message == null) {
      throw Errors.format("the message is null");
    }
    try {
      long ticket = submit(producer, destination, message, options, listener != null);
      if (listener != null) {
        completions.add(ticket, producer, message, listener);
      } else if (ticket != 0) {
        channel.await(ticket, producer);
      }
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  private long submit(
      Lifetime producer,
      PosternDestination destination,
      Message message,
      SendOptions options,
      boolean async)
      throws NativeException, JMSException {
    boolean foreign = !(message instanceof PosternMessage);
    PosternMessage own = foreign ? ForeignMessages.copyOf(message) : (PosternMessage) message;
    MessageWriter writer = spare.getAndSet(null);
    if (writer == null) {
      writer = new MessageWriter();
    }
    try {
      writer.write(own, destination, options, System.currentTimeMillis());
      if (foreign) {
        ForeignMessages.copySendHeaders(own, message);
      }
      while (true) {
        long ticket =
            Native.send(
                channel.handle,
                session,
                writer.head(),
                writer.headLength,
                writer.body,
                writer.bodyOffset,
                writer.bodyLength,
                async);
        if (ticket >= 0) {
          return ticket;
        }
        channel.await(-ticket, producer);
        producer.checkOpen();
      }
    } finally {
      writer.clear();
      spare.lazySet(writer);
    }
  }
}
