package io.postern.conformance;

import static io.postern.conformance.Messages.text;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static io.postern.conformance.Waiting.await;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.CompletionListener;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** A message or completion listener that hands its messages, and its failures, to the test. */
final class Inbox implements MessageListener, CompletionListener {
  private final BlockingQueue<Object> outcomes = new LinkedBlockingQueue<>();
  private final ThrowingConsumer<Message> work;

  Inbox() {
    this(message -> {});
  }

  /** A message counts as arrived once {@code work} is done with it. */
  Inbox(ThrowingConsumer<Message> work) {
    this.work = work;
  }

  static Inbox of(MessageConsumer consumer) throws JMSException {
    return of(consumer, message -> {});
  }

  static Inbox of(MessageConsumer consumer, ThrowingConsumer<Message> work) throws JMSException {
    Inbox inbox = new Inbox(work);
    consumer.setMessageListener(inbox);
    return inbox;
  }

  @Override
  public void onMessage(Message message) {
    try {
      work.accept(message);
      outcomes.add(message);
    } catch (Throwable e) {
      outcomes.add(e);
    }
  }

  @Override
  public void onCompletion(Message message) {
    onMessage(message);
  }

  @Override
  public void onException(Message message, Exception exception) {
    outcomes.add(exception);
  }

  Message next() throws InterruptedException {
    Object outcome = await(outcomes);
    if (outcome instanceof Throwable failure) {
      throw new AssertionError("the listener failed", failure);
    }
    return (Message) outcome;
  }

  List<String> take(int count) throws InterruptedException {
    List<String> texts = new ArrayList<>();
    while (texts.size() < count) {
      texts.add(text(next()));
    }
    return texts;
  }

  void assertStaysEmpty() throws InterruptedException {
    assertThat(outcomes.poll(MOMENT_MS, TimeUnit.MILLISECONDS)).isNull();
  }
}
