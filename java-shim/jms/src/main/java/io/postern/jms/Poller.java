package io.postern.jms;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The one daemon thread that does the I/O that no other thread is waiting on, and unparks those
 * whose answer has come. It runs while any connection is open or being opened.
 */
final class Poller implements Runnable {
  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final Map<Long, FailureNotice> NOTICES = new ConcurrentHashMap<>();

  private static int users;
  private static boolean running;

  private Poller() {}

  /** Keeps the thread running until the matching {@link #release}. */
  static synchronized void retain() {
    if (!running) {
      Threads.create("poller", true, new Poller()).start();
      running = true;
    }
    users++;
  }

  static void release() {
    if (releaseIsLast()) {
      Native.wakePoller();
    }
    forwardLog();
  }

  private static synchronized boolean releaseIsLast() {
    return --users == 0;
  }

  static void watch(long connection, FailureNotice notice) {
    NOTICES.put(connection, notice);
  }

  static void forget(long connection) {
    NOTICES.remove(connection);
  }

  static void forwardLog() {
    String[] lines = Native.takeLog();
    if (lines.length > 0) {
      Log.forward(lines);
    }
  }

  private static synchronized boolean keepRunning() {
    running = users > 0;
    return running;
  }

  @Override
  public void run() {
    while (keepRunning()) {
      try {
        poll();
      } catch (NativeException | RuntimeException | Error e) {
        // Every connection depends on this thread, so it outlasts even a lack of memory.
        Log.warn("polling failed, and is tried again", e);
        LockSupport.parkNanos(RETRY_NANOS);
      }
    }
  }

  private static void poll() throws NativeException {
    for (long id : Native.poll()) {
      if (id > 0) {
        Waiter.wake(id);
      } else {
        FailureNotice notice = NOTICES.get(-id);
        if (notice != null) {
          notice.check();
        }
      }
    }
    forwardLog();
  }
}
