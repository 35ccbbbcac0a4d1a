package io.postern.jms;

import jakarta.jms.JMSException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** All the ways in which a session hands messages over, so that they can be stopped together. */
final class Deliveries {
  final Dispatcher dispatcher;
  final SessionLoad load;

  /** The intakes of the session's open consumers. */
  final Set<Intake> receivers = ConcurrentHashMap.newKeySet();

  Deliveries(PosternSession session) {
    dispatcher = new Dispatcher(session);
    load = new SessionLoad(session);
  }

  /** Refuses an action that would wait for the very listener that asks for it. */
  void checkNotInListener(String action) throws JMSException {
    if (dispatcher.isCurrentThread() || load.isCurrentThread()) {
      throw Errors.illegalState("a MessageListener must not " + action);
    }
  }

  /** Makes every waiting thread look again whether it may take a delivery. */
  void wake() {
    dispatcher.wake();
    for (Intake receiver : receivers) {
      receiver.wake();
    }
  }

  /** Once stopping or closing has begun, waits for what was under way in these sessions. */
  static void awaitIdle(Iterable<PosternSession> sessions) throws JMSException {
    for (PosternSession session : sessions) {
      session.deliveries.wake();
    }
    try (Waiter waiter = new Waiter()) {
      for (PosternSession session : sessions) {
        session.deliveries.dispatcher.intake.awaitOutside(waiter);
        for (Intake receiver : session.deliveries.receivers) {
          receiver.awaitOutside(waiter);
        }
      }
      // Only now, because the dispatcher of a connection consumer loads other sessions.
      for (PosternSession session : sessions) {
        session.deliveries.load.awaitIdle(waiter);
      }
    }
  }
}
