package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.numbered;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

class AsyncSendTest extends JmsCase {
  @JmsTest
  void callbacksRunInOrderOneAtATimeOffTheSendingThread() throws Exception {
    Thread sending = Thread.currentThread();
    AtomicInteger running = new AtomicInteger();
    Inbox completions =
        new Inbox(
            message -> {
              assertThat(running.incrementAndGet()).isOne();
              assertThat(Thread.currentThread()).isNotSameAs(sending);
              assertThat(message.getJMSMessageID()).startsWith("ID:");
              running.decrementAndGet();
            });
    MessageProducer producer = sender().createProducer(null);
    for (String text : numbered(200)) {
      producer.send(
          text.endsWith("1") ? TOPIC : QUEUE,
          sender().createTextMessage(text),
          text.endsWith("2") ? NON_PERSISTENT : PERSISTENT,
          4,
          0,
          completions);
    }
    assertThat(completions.take(200)).containsExactly(numbered(200));
  }

  @JmsTest
  void closeCommitAndRollbackWaitForCallbacks() throws Exception {
    for (int call = 0; call < 5; call++) {
      Connection connection = connect();
      Session session = connection.createSession(SESSION_TRANSACTED);
      MessageProducer producer = session.createProducer(QUEUE);
      Gate gate = new Gate();
      producer.send(session.createTextMessage("" + call), new Inbox(message -> gate.pass()));
      gate.assertHoldsUp(
          List.<OtherJvm.Action>of(
                  session::commit,
                  session::rollback,
                  producer::close,
                  session::close,
                  connection::close)
              .get(call));
    }
    assertDelivers(consumer(QUEUE), "0");
  }

  @JmsTest
  void aCallbackCannotCloseCommitOrRollBack() throws Exception {
    Connection connection = connect();
    Session session = connection.createSession(SESSION_TRANSACTED);
    MessageProducer producer = session.createProducer(QUEUE);
    Inbox completions =
        new Inbox(
            message ->
                assertAllThrow(
                    IllegalStateException.class,
                    session::commit,
                    session::rollback,
                    producer::close,
                    session::close,
                    connection::close));
    producer.send(session.createTextMessage("a"), completions);
    completions.next();
    session.commit();
    assertDelivers(consumer(QUEUE), "a");
  }

  @JmsTest
  void aSendThatThrowsMakesNoCallback() throws Exception {
    Inbox completions = new Inbox();
    JMSProducer producer = context().createProducer().setAsync(completions);
    assertThrows(MessageFormatRuntimeException.class, () -> producer.send(QUEUE, (Message) null));
    assertThrows(InvalidDestinationRuntimeException.class, () -> producer.send(null, "nowhere"));
    producer.send(QUEUE, "sent");
    assertThat(completions.take(1)).containsExactly("sent");
  }

  @JmsTest
  void aNullListenerIsRefused() throws Exception {
    MessageProducer producer = sender().createProducer(QUEUE);
    assertThrows(
        IllegalArgumentException.class, () -> producer.send(sender().createMessage(), null));
  }

  @JmsTest
  void aRefusalByTheBrokerIsReportedOnceAndLaterSendsComplete() throws Exception {
    TemporaryQueue gone = session().createTemporaryQueue();
    MessageProducer producer = sender().createProducer(null);
    producer.send(gone, sender().createMessage());
    gone.delete();
    Inbox completions = new Inbox();
    Throwable thrown =
        catchThrowable(() -> producer.send(gone, sender().createMessage(), completions));
    Throwable refusal =
        thrown != null ? thrown : assertThrows(AssertionError.class, completions::next).getCause();
    assertThat(refusal).isInstanceOf(InvalidDestinationException.class);
    producer.send(QUEUE, sender().createTextMessage("later"), completions);
    assertThat(completions.take(1)).containsExactly("later");
  }
}
