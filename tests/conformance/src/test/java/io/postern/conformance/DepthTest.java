package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.browsed;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.numbered;
import static io.postern.conformance.Messages.text;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static jakarta.jms.Session.DUPS_OK_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.Arrays;
import java.util.List;

class DepthTest extends JmsCase {
  private static final int DEPTH = 5000;

  @JmsTest
  void aBrowserLeavesMessagesInPlaceAndUnmarked() throws Exception {
    send(QUEUE, "a", "b");
    assertThat(browse(QUEUE)).containsExactly("a", "b");
    assertThat(browse(QUEUE)).containsExactly("a", "b");
    assertFirstDelivery(next(consumer(QUEUE)), "a");
  }

  @JmsTest
  void selectorsAndBrowsersReachTheEndOfADeepQueue() throws Exception {
    assertEveryDepthIsReached(PERSISTENT);
  }

  @JmsTest
  void persistentBodiesThatLeftTheCacheAreSelectedAndOrderedAlike() throws Exception {
    broker.configure("<space name='default' cache-size='64KiB'/>");
    assertEveryDepthIsReached(PERSISTENT);
  }

  @JmsTest
  void nonPersistentBodiesThatSpilledAreSelectedAndOrderedAlike() throws Exception {
    broker.configure("<space name='default' cache-size='64KiB'/>");
    assertEveryDepthIsReached(NON_PERSISTENT);
  }

  private void assertEveryDepthIsReached(int deliveryMode) throws Exception {
    List<String> texts =
        Arrays.stream(numbered(DEPTH)).map(text -> text + " ".repeat(500)).toList();
    Session session = session(SESSION_TRANSACTED);
    MessageProducer producer = session.createProducer(QUEUE);
    for (int i = 0; i < DEPTH; i++) {
      Message message = message(texts.get(i), "n", i);
      message.setJMSCorrelationID("c" + i);
      producer.send(message, deliveryMode, 4, 0);
      if (i % 100 == 99) {
        session.commit();
      }
    }

    assertThat(browse(QUEUE)).isEqualTo(texts);
    assertThat(browsed(session.createBrowser(QUEUE, "n >= " + (DEPTH - 2))))
        .isEqualTo(texts.subList(DEPTH - 2, DEPTH));
    MessageConsumer last = session().createConsumer(QUEUE, "n > " + (DEPTH - 2));
    assertThat(text(last.receiveNoWait())).isEqualTo(texts.get(DEPTH - 1));
    MessageConsumer correlated =
        session().createConsumer(QUEUE, "JMSCorrelationID = 'c" + (DEPTH - 2) + "'");
    assertThat(text(correlated.receiveNoWait())).isEqualTo(texts.get(DEPTH - 2));
    assertDelivers(
        session(DUPS_OK_ACKNOWLEDGE).createConsumer(QUEUE),
        texts.subList(0, DEPTH - 2).toArray(String[]::new));
  }
}
