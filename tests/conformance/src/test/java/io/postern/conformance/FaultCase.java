package io.postern.conformance;

import static io.postern.conformance.Waiting.awaitUntil;

import io.postern.jms.PosternConnectionFactory;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import java.util.Collections;
import java.util.Enumeration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Gives a test {@code postern serve} behind a {@link Proxy}. The inherited connections bypass it.
 */
abstract class FaultCase extends JmsCase {
  /** What the exception listeners of the proxied connections have heard. */
  final BlockingQueue<JMSException> alarms = new LinkedBlockingQueue<>();

  @RegisterExtension
  final AfterEachCallback endBroker =
      context -> {
        broker.kill();
        if (context.getExecutionException().isEmpty()) {
          broker.discardFolder();
        }
      };

  private Proxy proxy;

  FaultCase() {
    broker = new Broker(true);
    // On a slow machine an outage could outlast the usual grace.
    broker.configure("<space resume-grace='60s'/>");
  }

  /** The first call starts the broker. */
  final Proxy proxy() throws Exception {
    if (proxy == null) {
      proxy = closedAfterwards(new Proxy());
      proxy.forwardTo(broker.address());
    }
    return proxy;
  }

  final Connection proxied(String... options) throws Exception {
    return connectTo(
        proxy().address() + (options.length == 0 ? "" : "?" + String.join("&", options)));
  }

  final Connection connectTo(String hostsAndOptions) throws JMSException {
    Connection connection =
        closedAfterwards(
            new PosternConnectionFactory("tcp://" + hostsAndOptions).createConnection());
    connection.setExceptionListener(alarms::add);
    connection.start();
    return connection;
  }

  final void beginOutage() throws Exception {
    proxy().refuse();
    proxy().cut();
  }

  final void endOutage() throws Exception {
    proxy().forwardTo(broker.address());
  }

  /** The broker comes back on another port, so only proxied connections find it again. */
  final void killAndRestart() throws Exception {
    proxy().refuse();
    broker.kill();
    proxy().cut();
    endOutage();
  }

  /** Returns once the connection has a working link, by making a call that needs one. */
  static void awaitResumed(Connection connection) throws JMSException {
    try (Session session = connection.createSession()) {
      session.createTemporaryQueue().delete();
    }
  }

  /** Waits until a queue holds this many messages, as a connection with a healthy link sees it. */
  final void awaitDepth(Queue queue, int depth) throws Exception {
    try (Connection observer = factory().createConnection()) {
      QueueBrowser browser = observer.createSession().createBrowser(queue);
      awaitUntil(
          queue + " holds " + depth,
          () -> {
            Enumeration<?> messages = browser.getEnumeration();
            return Collections.list(messages).size() == depth;
          });
    }
  }
}
