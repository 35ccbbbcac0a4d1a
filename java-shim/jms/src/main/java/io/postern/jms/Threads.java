package io.postern.jms;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Starts the provider's threads, and tells virtual threads from platform ones on any Java. */
final class Threads {
  private static final AtomicInteger STARTED = new AtomicInteger();

  private Threads() {}

  static boolean isVirtual() {
    Thread thread = Thread.currentThread();
    // The first test spares most programs the start-up cost of method handles.
    return thread.getClass() != Thread.class && Virtual.test(thread);
  }

  /**
   * Makes a thread that takes nothing from the calling one, whose application may be undeployed
   * first: no class loader, thread group, thread-local values or access control context.
   */
  static Thread create(String role, boolean daemon, Runnable task) {
    String name = "postern-" + role + "-" + STARTED.incrementAndGet();
    return AccessController.doPrivileged(
        new PrivilegedAction<Thread>() {
          @Override
          public Thread run() {
            Thread thread = withoutThreadLocals(task, name);
            thread.setContextClassLoader(Threads.class.getClassLoader());
            thread.setDaemon(daemon);
            return thread;
          }
        });
  }

  private static Thread withoutThreadLocals(Runnable task, String name) {
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    try {
      return Thread.class
          .getConstructor(
              ThreadGroup.class, Runnable.class, String.class, long.class, boolean.class)
          .newInstance(root, task, name, 0L, false);
    } catch (ReflectiveOperationException e) {
      // Java 8 has no way to leave them out.
      return new Thread(root, task, name);
    }
  }

  /** Sets the context class loader of this thread, and returns the one that it had. */
  static @Nullable ClassLoader swapClassLoader(@Nullable ClassLoader loader) {
    Thread thread = Thread.currentThread();
    ClassLoader previous = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    return previous;
  }

  private static final class Virtual {
    private static final @Nullable MethodHandle IS_VIRTUAL = find();

    private static @Nullable MethodHandle find() {
      try {
        return MethodHandles.publicLookup()
            .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
      } catch (ReflectiveOperationException e) {
        return null;
      }
    }

    static boolean test(Thread thread) {
      try {
        return IS_VIRTUAL != null && (boolean) IS_VIRTUAL.invokeExact(thread);
      } catch (Throwable e) {
        throw new LinkageError("Thread.isVirtual failed", e);
      }
    }
  }
}
