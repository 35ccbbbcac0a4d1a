package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import java.util.Enumeration;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** Looks through a queue, a page at a time. */
final class PosternBrowser implements QueueBrowser {
  private static final long START = 0;
  private static final long END = -1;

  private final Channel channel;
  private final Origin origin;
  private final Lifetime lifetime;
  private final PosternDestination queue;
  private final @Nullable String selector;

  PosternBrowser(PosternSession session, Queue queue, @Nullable String selector)
      throws JMSException {
    channel = session.channel;
    origin = new Origin(session.connection.trustedClasses, session.connection, null);
    lifetime = new Lifetime("browser", session.lifetime);
    this.queue = PosternDestination.of(queue);
    this.selector = Subscription.checkedSelector(selector);
    // This reads nothing, but has the broker judge the queue and the selector.
    readPage(END);
  }

  private Decoder readPage(long cursor) throws JMSException {
    lifetime.checkOpen();
    try {
      long ticket =
          Native.browse(channel.handle, queue.kind(), queue.checkedName(), selector, cursor);
      return new Decoder(channel.await(ticket, lifetime));
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  @Override
  public Queue getQueue() throws JMSException {
    lifetime.checkOpen();
    return queue.asQueue();
  }

  @Override
  public @Nullable String getMessageSelector() throws JMSException {
    lifetime.checkOpen();
    return selector;
  }

  @Override
  public Enumeration<Message> getEnumeration() throws JMSException {
    return new Pages();
  }

  @Override
  public void close() {
    lifetime.end();
  }

  /** Ends early if the browser is closed. */
  @SuppressWarnings("JdkObsolete") // QueueBrowser asks for an Enumeration.
  private final class Pages implements Enumeration<Message> {
    private Decoder page;
    private long nextCursor;

    Pages() throws JMSException {
      page = readPage(START);
      nextCursor = page.getLong();
    }

    @Override
    public boolean hasMoreElements() {
      if (lifetime.isClosed()) {
        return false;
      }
      try {
        while (!page.hasMore() && nextCursor != END) {
          page = readPage(nextCursor);
          nextCursor = page.getLong();
        }
        return page.hasMore();
      } catch (JMSException e) {
        throw failed(e);
      }
    }

    @Override
    public Message nextElement() {
      if (!hasMoreElements()) {
        throw new NoSuchElementException("the browser has no more messages");
      }
      try {
        return PosternMessage.received(origin, page.getBytes());
      } catch (JMSException e) {
        throw failed(e);
      }
    }

    /** An enumeration can throw nothing checked, and JMS 1.1 has no exception that is not. */
    private RuntimeException failed(JMSException cause) {
      return new IllegalStateException(
          "browsing " + queue + " failed: " + cause.getMessage(), cause);
    }
  }
}
