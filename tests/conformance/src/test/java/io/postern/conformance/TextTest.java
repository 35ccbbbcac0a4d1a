package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.text;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.TextMessage;
import java.util.List;

class TextTest extends JmsCase {
  private static final String AWKWARD = "a\0b é 中 😀 \uffff";

  @JmsTest
  void bodiesPropertiesAndHeadersKeepEveryCharacter() throws Exception {
    TextMessage message = message(AWKWARD, AWKWARD, AWKWARD);
    message.setJMSCorrelationID(AWKWARD);
    message.setJMSType(AWKWARD);
    TextMessage received = roundTrip(message);
    assertThat(
            List.of(
                received.getText(),
                received.getStringProperty(AWKWARD),
                received.getJMSCorrelationID(),
                received.getJMSType()))
        .containsOnly(AWKWARD);
    MapMessage map = sender().createMapMessage();
    map.setString(AWKWARD, AWKWARD);
    assertThat(roundTrip(map).getString(AWKWARD)).isEqualTo(AWKWARD);
  }

  @JmsTest
  void destinationNamesKeepEveryCharacter() throws Exception {
    Queue queue = sender().createQueue(AWKWARD);
    send(sender().createQueue("a"), "cut at the NUL");
    send(queue, "whole");
    Message received = next(consumer(queue));
    assertThat(text(received)).isEqualTo("whole");
    assertThat(((Queue) received.getJMSDestination()).getQueueName()).isEqualTo(AWKWARD);
  }

  @JmsTest
  void selectorsKeepEveryCharacter() throws Exception {
    send(QUEUE, message("cut", "größe", "a"));
    send(QUEUE, message("whole", "größe", AWKWARD));
    assertDelivers(session().createConsumer(QUEUE, "größe = '" + AWKWARD + "'"), "whole");
  }

  @JmsTest
  void anUnpairedSurrogateIsRefusedRatherThanReplaced() throws Exception {
    String broken = "a" + Character.MIN_HIGH_SURROGATE;
    assertAllThrow(
        JMSException.class,
        () -> send(QUEUE, broken),
        () -> send(QUEUE, message("", "p", broken)),
        () -> consumer(sender().createQueue(broken)),
        () -> sender().createConsumer(QUEUE, "p = '" + broken + "'"));
    assertThat(browse(QUEUE)).isEmpty();
  }
}
