package io.postern.benchmark.client;

import io.postern.benchmark.plan.Signals;
import jakarta.jms.Connection;
import jakarta.jms.Session;

/**
 * The client of the start-up row: {@code CONTEXT_FACTORY URL}. It stands apart from {@link Client}
 * so that loading the harness is not timed.
 */
public final class FirstSession {
  private FirstSession() {}

  public static void main(String[] args) throws Exception {
    Thread.currentThread().setUncaughtExceptionHandler(new Abort());
    try (Connection connection = Jndi.lookUp(args[0], args[1]).factory().createConnection()) {
      connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      System.out.println(Signals.FIRST_SESSION);
    }
    System.exit(0);
  }
}
