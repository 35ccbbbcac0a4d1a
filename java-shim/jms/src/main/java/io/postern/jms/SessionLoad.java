package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The deliveries that connection consumers have loaded into a session, for {@link Session#run}.
 * Each belongs to its connection consumer's hidden session until its turn comes.
 */
final class SessionLoad {
  private final PosternSession session;
  private final Queue<Loaded> queue = new ConcurrentLinkedQueue<>();
  private volatile @Nullable ListenerCall call;
  private volatile @Nullable Thread runner;

  SessionLoad(PosternSession session) {
    this.session = session;
  }

  @Nullable MessageListener listener() {
    ListenerCall current = call;
    return current == null ? null : current.listener;
  }

  void setListener(@Nullable MessageListener listener) {
    call = listener == null ? null : new ListenerCall(session, listener);
  }

  boolean isCurrentThread() {
    return runner == Thread.currentThread();
  }

  void add(PosternSession from, byte[] delivery) {
    queue.add(new Loaded(from.id, delivery));
  }

  /** Forgets the load, which leaves it to the sessions that it came from. */
  void clear() {
    queue.clear();
  }

  void run() {
    runner = Thread.currentThread();
    try {
      ListenerCall target = call;
      while (target != null && !session.lifetime.isClosing()) {
        Loaded next = queue.poll();
        if (next == null) {
          break;
        }
        deliver(next, target);
      }
    } finally {
      runner = null;
    }
  }

  private void deliver(Loaded loaded, ListenerCall target) {
    try {
      if (claim(loaded)) {
        target.deliver(loaded.delivery);
      }
    } catch (NativeException | JMSException e) {
      if (!session.connection.failureNotice.check()) {
        Log.warn("a message that a ServerSession ran could not be settled", e);
      }
    }
  }

  /** Returns false if the broker has taken the message back, to deliver it again. */
  private boolean claim(Loaded loaded) {
    int consumer = Decoder.intAt(loaded.delivery, Format.CONSUMER_AT);
    long sequence = Decoder.longAt(loaded.delivery, Format.SEQUENCE_AT);
    try {
      Native.transfer(session.channel.handle, loaded.from, consumer, sequence, session.id);
      return true;
    } catch (NativeException e) {
      return false;
    }
  }

  /** Takes over what was never run, so that closing the session gives it back to the broker. */
  void claimAll() {
    for (Loaded next = queue.poll(); next != null; next = queue.poll()) {
      claim(next);
    }
  }

  /** Waits for a run in progress and, unless the session is closing, for one that is due. */
  void awaitIdle(Waiter waiter) throws JMSException {
    while (true) {
      boolean closing = session.lifetime.isClosing();
      // The queue is read first: a run empties it only after it has set the runner.
      boolean busy = (!closing && !queue.isEmpty()) || runner != null;
      if (!busy || (!closing && session.connection.isStarted())) {
        return;
      }
      waiter.pause("a ServerSession to run", session.channel.callTimeoutMs, !closing);
    }
  }

  private static final class Loaded {
    final int from;
    final byte[] delivery;

    Loaded(int from, byte[] delivery) {
      this.from = from;
      this.delivery = delivery;
    }
  }
}
