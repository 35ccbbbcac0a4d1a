package io.postern.jms;

import jakarta.jms.JMSException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A connection in the Rust client: opens it, waits for its tickets, and frees it. */
final class Channel {
  /** Rust notices that a ticket is overdue only when it is asked. */
  private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  final long handle;
  final long callTimeoutMs;

  private Channel(long handle, long callTimeoutMs) {
    this.handle = handle;
    this.callTimeoutMs = callTimeoutMs;
  }

  static Channel open(String url, String[] options, long callTimeoutMs) throws NativeException {
    Poller.retain();
    boolean opened = false;
    try {
      long handle =
          Threads.isVirtual() ? connectOffCarrier(url, options) : Native.connect(url, options);
      opened = true;
      return new Channel(handle, callTimeoutMs);
    } finally {
      if (!opened) {
        Poller.release();
      }
    }
  }

  /** Waits through interrupts, as a platform thread does: the call has a deadline of its own. */
  private static long connectOffCarrier(String url, String[] options) throws NativeException {
    CompletableFuture<Long> handle = new CompletableFuture<>();
    Runnable connect =
        () -> {
          try {
            handle.complete(Native.connect(url, options));
          } catch (NativeException | RuntimeException | Error e) {
            handle.completeExceptionally(e);
          }
        };
    Threads.create("connect", true, connect).start();
    try {
      return handle.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof NativeException) {
        throw (NativeException) e.getCause();
      }
      throw e;
    }
  }

  /**
   * Waits for the outcome of a ticket.
   *
   * @param caller what the call was made on, whose closing ends the wait as an interrupt does; null
   *     for a wait that only the call's deadline may end
   */
  byte[] await(long ticket, @Nullable Lifetime caller) throws NativeException, JMSException {
    byte[] result = Threads.isVirtual() ? null : Native.await(handle, ticket, Native.BLOCK);
    return result != null ? result : parkFor(ticket, caller);
  }

  private byte[] parkFor(long ticket, @Nullable Lifetime caller)
      throws NativeException, JMSException {
    try (Waiter waiter = new Waiter()) {
      while (true) {
        byte[] result = Native.await(handle, ticket, waiter.id());
        if (result != null) {
          return result;
        }
        if (caller != null
            && (caller.isClosed() || waiter.isInterrupted())
            && waiter.elapsedNanos() > Waiter.GRACE_NANOS) {
          Native.abandon(handle, ticket);
          String awaited = "the broker; the outcome of the call is unknown";
          throw caller.isClosed()
              ? Errors.illegalState(
                  "the " + caller.closedPart() + " was closed while waiting for " + awaited)
              : Errors.interrupted(awaited);
        }
        waiter.park(RECHECK_NANOS);
      }
    }
  }

  /**
   * Throws the error of a close, unless it only says that the thing is gone already, alone or with
   * its connection. What remains is news, such as the refusal of a send that nobody waited for.
   */
  void throwUnlessGone(NativeException error) throws JMSException {
    if (Errors.isIllegalState(error)) {
      return;
    }
    try {
      Native.check(handle);
    } catch (NativeException failure) {
      if (failure.code() == error.code()) {
        return;
      }
    }
    throw Errors.checked(error);
  }

  /** Closes in good order if that can be done, and frees in any case. */
  void close() throws JMSException {
    Poller.forget(handle);
    try {
      await(Native.close(handle), null);
    } catch (NativeException e) {
      throwUnlessGone(e);
    } finally {
      Native.free(handle);
      Poller.release();
    }
  }
}
