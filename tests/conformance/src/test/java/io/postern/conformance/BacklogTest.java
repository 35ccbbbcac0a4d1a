package io.postern.conformance;

import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.next;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static jakarta.jms.Session.DUPS_OK_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.Comparator;
import java.util.Enumeration;
import java.util.concurrent.Callable;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** A backlog of some hundred times the cache. */
class BacklogTest extends FaultCase {
  private static final int COUNT = Soak.size("backlog", 20_000, 1_000_000);
  private static final int RARE = 997;

  @Soakable
  void afterAKillItIsBrowsedSelectedAndDrainedByPriorityAndThenAge() throws Exception {
    broker.configure("<space cache-size='128KiB'/>");
    try (Connection connection = connect()) {
      Session session = connection.createSession(SESSION_TRANSACTED);
      MessageProducer producer = session.createProducer(QUEUE);
      for (int number = 0; number < COUNT; number++) {
        Message message = payload(number).in(session);
        message.setIntProperty("number", number);
        message.setBooleanProperty("rare", isRare(number));
        producer.send(message, PERSISTENT, priority(number), 0);
        if (number % 500 == 0) {
          session.commit();
        }
      }
      session.commit();
    }
    broker.kill();

    Session session = session(DUPS_OK_ACKNOWLEDGE);
    Enumeration<?> browsed = session.createBrowser(QUEUE).getEnumeration();
    assertInOrder(number -> true, () -> (Message) browsed.nextElement());
    assertThat(browsed.hasMoreElements()).isFalse();
    try (MessageConsumer selective = session.createConsumer(QUEUE, "rare")) {
      assertInOrder(BacklogTest::isRare, () -> next(selective));
      assertNothingWaits(selective);
    }
    MessageConsumer consumer = session.createConsumer(QUEUE);
    assertInOrder(number -> !isRare(number), () -> next(consumer));
    assertNothingWaits(consumer);
    Soak.report("a backlog of %d messages kept its order", COUNT);
  }

  private static void assertInOrder(IntPredicate expected, Callable<Message> messages)
      throws Exception {
    Comparator<Integer> byPriority = Comparator.comparing(BacklogTest::priority);
    for (int number :
        IntStream.range(0, COUNT).filter(expected).boxed().sorted(byPriority.reversed()).toList()) {
      Message message = messages.call();
      assertThat(message.getIntProperty("number")).isEqualTo(number);
      payload(number).assertIsBodyOf(message);
    }
  }

  private static Payload payload(int number) {
    return new Payload(number, 1024);
  }

  private static int priority(int number) {
    return number % 3 * 4;
  }

  private static boolean isRare(int number) {
    return number % RARE == 0;
  }
}
