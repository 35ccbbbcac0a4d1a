package io.postern.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;

class ForeignMessageTest extends JmsCase {
  @JmsTest
  void aForeignMessageIsSentAndGetsItsHeadersThroughItsSetters() throws Exception {
    TextMessage foreign = foreign(TextMessage.class, message("hello", "p", 7L), "");
    foreign.setJMSCorrelationID("c");
    foreign.setJMSReplyTo(OTHER_QUEUE);
    TextMessage received = roundTrip(foreign);
    assertThat(received.getText()).isEqualTo("hello");
    assertThat(received.getObjectProperty("p")).isEqualTo(7L);
    assertThat(received.getJMSCorrelationID()).isEqualTo("c");
    assertThat(received.getJMSReplyTo()).isEqualTo(OTHER_QUEUE);
    assertThat(foreign.getJMSMessageID()).isEqualTo(received.getJMSMessageID()).isNotNull();
    assertThat(foreign.getJMSTimestamp()).isEqualTo(received.getJMSTimestamp());
    assertThat(foreign.getJMSDestination()).isEqualTo(QUEUE);
  }

  @JmsTest
  void everyKindOfForeignBodyIsCopied() throws Exception {
    BytesMessage bytes = sender().createBytesMessage();
    bytes.writeInt(1);
    assertThat(roundTrip(foreign(BytesMessage.class, bytes, "")).readInt()).isOne();
    StreamMessage stream = sender().createStreamMessage();
    stream.writeChar('s');
    assertThat(roundTrip(foreign(StreamMessage.class, stream, "")).readObject()).isEqualTo('s');
    MapMessage map = sender().createMapMessage();
    map.setDouble("k", 2);
    assertThat(roundTrip(foreign(MapMessage.class, map, "")).getObject("k")).isEqualTo(2d);
    assertThat(
            roundTrip(foreign(ObjectMessage.class, sender().createObjectMessage(3), ""))
                .getObject())
        .isEqualTo(3);
    assertThat(
            roundTrip(foreign(Message.class, sender().createMessage(), "")).getBody(Object.class))
        .isNull();
  }

  @JmsTest
  void anUnreadableForeignMessageIsAFormatErrorAndIsNotSent() throws Exception {
    TextMessage unreadable = foreign(TextMessage.class, sender().createTextMessage("a"), "getText");
    assertThrows(MessageFormatException.class, () -> send(QUEUE, unreadable));
    assertThat(browse(QUEUE)).isEmpty();
  }

  @JmsTest
  void theCompletionListenerGetsTheForeignMessageItself() throws Exception {
    TextMessage foreign = foreign(TextMessage.class, sender().createTextMessage("a"), "");
    Inbox completions = new Inbox();
    sender().createProducer(QUEUE).send(foreign, completions);
    assertThat(completions.next()).isSameAs(foreign);
  }

  /** A message whose class Postern does not know. */
  private static <M extends Message> M foreign(Class<M> type, M content, String failingMethod) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              if (method.getName().equals(failingMethod)) {
                throw new JMSException("unreadable");
              }
              try {
                return method.invoke(content, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
