package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.MessageListener;
import org.jspecify.annotations.Nullable;

/** Hands a session's last delivery to a {@link MessageListener}, and settles it afterwards. */
final class ListenerCall implements Dispatcher.Target {
  final MessageListener listener;
  private final PosternSession session;
  private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();

  ListenerCall(PosternSession session, MessageListener listener) {
    this.session = session;
    this.listener = listener;
  }

  @Override
  public void deliver(byte[] delivery) throws NativeException, JMSException {
    boolean returned = call(delivery);
    if (!session.isAutomatic()) {
      return;
    }
    Channel channel = session.channel;
    if (returned) {
      Native.consumed(channel.handle, session.id);
    } else {
      channel.await(Native.rollback(channel.handle, session.id), null);
    }
  }

  private boolean call(byte[] delivery) {
    ClassLoader previous = Threads.swapClassLoader(loader);
    try {
      listener.onMessage(PosternMessage.received(session.origin, delivery));
      return true;
    } catch (Throwable e) {
      // Checked exceptions too, which other JVM languages let through.
      Log.warn("a MessageListener threw", e);
      return false;
    } finally {
      Threads.swapClassLoader(previous);
    }
  }
}
