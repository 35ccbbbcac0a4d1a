package io.postern.tck;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Hashtable;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import javax.naming.spi.InitialContextFactory;

/**
 * Postern's JNDI context, with a note kept of each connection that its factories make. The tests
 * get Postern's own connections, unwrapped.
 */
public final class RecordingContextFactory implements InitialContextFactory {
  private static final Queue<AutoCloseable> OPENED = new ConcurrentLinkedQueue<>();

  /** For JNDI. */
  public RecordingContextFactory() {}

  /** Does for a test's connections what the end of its JVM would have done. */
  static void closeConnections() throws Exception {
    while (!OPENED.isEmpty()) {
      OPENED.remove().close();
    }
  }

  @Override
  public Context getInitialContext(Hashtable<?, ?> environment) throws NamingException {
    Hashtable<Object, Object> postern = new Hashtable<>(environment);
    postern.put(Context.INITIAL_CONTEXT_FACTORY, "io.postern.jndi.PosternInitialContextFactory");
    return (Context)
        watch(new InitialContext(postern), RecordingContextFactory::found, Context.class);
  }

  private static Object found(Object bound) {
    Class<?>[] factories = {jms("QueueConnectionFactory"), jms("TopicConnectionFactory")};
    return factories[0].isInstance(bound)
        ? watch(bound, RecordingContextFactory::created, factories)
        : bound;
  }

  private static Object created(Object result) {
    if (result instanceof AutoCloseable connection) {
      OPENED.add(connection);
    }
    return result;
  }

  private static Object watch(Object target, UnaryOperator<Object> onResult, Class<?>... types) {
    return Proxy.newProxyInstance(
        RecordingContextFactory.class.getClassLoader(),
        types,
        (proxy, method, arguments) -> {
          try {
            return onResult.apply(method.invoke(target, arguments));
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        });
  }

  private static Class<?> jms(String name) {
    try {
      return Class.forName("jakarta.jms." + name);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("the build under test has no JMS API", e);
    }
  }
}
