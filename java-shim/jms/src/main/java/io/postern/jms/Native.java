package io.postern.jms;

import org.jspecify.annotations.Nullable;

/**
 * The Rust client. Every method is safe to call from any thread at any time: a freed or unknown id
 * gives a {@link NativeException}, never a crash.
 *
 * <p>A call that needs the broker's answer only queues its command, and returns a <i>ticket</i> to
 * pass to {@link #await}. The two calls that wait, {@code await} and {@link #receive}, take a
 * <i>waiter</i>. With {@link #BLOCK} the thread does the connection's I/O itself, for at most one
 * slice of 10 ms. With a positive id the call returns at once, and {@link #poll} later returns that
 * id when it is worth calling again. So a platform thread blocks for one slice and then parks in
 * Java, where interrupts reach it, and a virtual thread only ever parks.
 */
final class Native {
  /** The waiter of a thread that may block in native code. */
  static final long BLOCK = 0;

  /** The consumer id that stands for every consumer of a session that has a listener. */
  static final int LISTENERS = 0;

  /** Session mode: each message is acknowledged by {@link #acknowledgeOne}. */
  static final int INDIVIDUAL_ACKNOWLEDGE = 4;

  /** Consumer flag: the subscription is durable. */
  static final int DURABLE = 1;

  /** Consumer flag: the subscription is shared. */
  static final int SHARED = 2;

  /** Consumer flag: skip what this connection publishes. */
  static final int NO_LOCAL = 4;

  private Native() {}

  /**
   * Checks a URL and the options set beside it, which win over the URL's own.
   *
   * @param options names and values, alternating
   * @return every option that has a value, defaults included: names and values, alternating
   */
  static native String[] options(String url, String[] options) throws NativeException;

  /** Returns the known name that {@code name} most likely misspells, if any is close. */
  static native @Nullable String nearest(String name, String[] known) throws NativeException;

  /**
   * Connects and logs in, which starts the broker of an embedded URL. Blocks until that is done.
   * The {@code clientID} option is left to {@link #setClientId}.
   *
   * @return the connection, which is stopped, and must be passed to {@link #free} in the end
   */
  static native long connect(String url, String[] options) throws NativeException;

  /** Drops a connection at once. Without {@link #close} first, the broker counts it as lost. */
  static native void free(long connection);

  /** Throws what finished the connection, if anything has. */
  static native void check(long connection) throws NativeException;

  /**
   * Does the I/O of connections that no thread is waiting on. One daemon thread calls this in a
   * loop while any connection is open.
   *
   * @return waiters to unpark, and, negated and once each, connections that have failed; it is
   *     empty after {@link #wakePoller}
   */
  static native long[] poll() throws NativeException;

  /** Makes the current or next {@link #poll} return. */
  static native void wakePoller();

  /** Takes what the embedded broker has logged: a level name and a text for each, alternating. */
  static native String[] takeLog();

  /**
   * Waits for a ticket's outcome, which is given once. The call's deadline is noticed here, so a
   * parked caller should call again at least every 100 ms.
   *
   * @return the result, empty unless stated otherwise, or null if there is none yet
   */
  static native byte @Nullable [] await(long connection, long ticket, long waiter)
      throws NativeException;

  /** Gives up on a ticket. Its command still goes to the broker. */
  static native void abandon(long connection, long ticket);

  static native long setClientId(long connection, String clientId) throws NativeException;

  static native void start(long connection) throws NativeException;

  /** Stops delivery and gives every prefetched message back. */
  static native long stop(long connection) throws NativeException;

  /** Closes every session as {@link #closeSession} does, and then the connection. */
  static native long close(long connection) throws NativeException;

  /**
   * Lists the names that the broker serves. The result holds, for each: a kind byte (0 factory, 1
   * queue, 2 topic), the name, and the destination or the factory's client id (empty for none), as
   * strings of the message format.
   */
  static native long directory(long connection) throws NativeException;

  /** Creates a temporary destination of kind 3 or 4. The result is its name in UTF-8. */
  static native long createTemporary(long connection, int kind) throws NativeException;

  static native long deleteTemporary(long connection, int kind, String name) throws NativeException;

  static native long unsubscribe(long connection, String name) throws NativeException;

  /**
   * Reads a page of a queue, starting at cursor 0. The result is the next cursor in 8 bytes (-1 at
   * the end), and then a 4-byte length and a delivery for each message. A page before the end may
   * be empty. With cursor -1 it only checks the queue and the selector.
   */
  static native long browse(
      long connection, int kind, String queue, @Nullable String selector, long cursor)
      throws NativeException;

  /** Opens a session in one of the four JMS modes or {@link #INDIVIDUAL_ACKNOWLEDGE}. */
  static native int openSession(long connection, int mode) throws NativeException;

  /** Closes the session's consumers, rolls back, and syncs what was acknowledged. */
  static native long closeSession(long connection, int session) throws NativeException;

  /** Asks whether this connection may send to a destination, and gets credit for it. */
  static native long openProducer(long connection, int kind, String destination)
      throws NativeException;

  /**
   * Queues a message, copying it. A refusal of an earlier send that nobody waited for is thrown
   * here.
   *
   * @param async whether a completion listener, not the caller, will await the ticket
   * @return 0 if the send is complete; a ticket if it is complete when that is; or a negated ticket
   *     if nothing was sent for lack of credit: await that, and call again
   */
  static native long send(
      long connection,
      int session,
      byte[] head,
      int headLength,
      byte[] body,
      int bodyOffset,
      int bodyLength,
      boolean async)
      throws NativeException;

  /** Opens a consumer. The result is its id in 4 bytes. */
  static native long openConsumer(
      long connection,
      int session,
      int kind,
      String destination,
      @Nullable String selector,
      @Nullable String subscription,
      int flags)
      throws NativeException;

  /** Closes a consumer. What it handed over can still be acknowledged, committed or recovered. */
  static native long closeConsumer(long connection, int consumer) throws NativeException;

  /** Adds a consumer to its session's {@link #LISTENERS}, or removes it. */
  static native void listen(long connection, int consumer, boolean listening)
      throws NativeException;

  /**
   * Takes the next delivery. A stopped connection has none.
   *
   * @param consumed whether to do {@link #consumed} for the delivery in the same call
   * @param timeoutMicros the longest to block, if that is less than a slice; 0 only looks
   * @return the delivery, or null if there is none yet
   */
  static native byte @Nullable [] receive(
      long connection, int session, int consumer, boolean consumed, long timeoutMicros, long waiter)
      throws NativeException;

  /** Makes the session's current or next blocking {@link #receive} return, and wakes its waiter. */
  static native void wake(long connection, int session);

  /**
   * Asks the broker for a message now. If {@link #receive} has none once the ticket is done, the
   * broker had none: that is when a receive with a timeout may return null.
   */
  static native long probe(long connection, int consumer) throws NativeException;

  /**
   * Says that the application is done with the session's last delivery. That acknowledges it in the
   * two automatic modes, and does nothing in the others.
   */
  static native void consumed(long connection, int session) throws NativeException;

  /** Puts the session's last delivery back, first in line and unmarked, instead of consuming it. */
  static native void putBack(long connection, int session) throws NativeException;

  /** Makes a delivery that one session received count as another's last delivery. */
  static native void transfer(long connection, int from, int consumer, long sequence, int to)
      throws NativeException;

  /** Acknowledges all that the session has handed over. */
  static native long acknowledge(long connection, int session) throws NativeException;

  /** Acknowledges one delivery, unless it is already acknowledged or recovered. */
  static native long acknowledgeOne(long connection, int session, int consumer, long sequence)
      throws NativeException;

  static native long commit(long connection, int session) throws NativeException;

  /** Rolls back or recovers: whatever the session has not acknowledged comes again, in order. */
  static native long rollback(long connection, int session) throws NativeException;
}
