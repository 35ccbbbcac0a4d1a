package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.browsed;
import static io.postern.conformance.Messages.next;
import static io.postern.conformance.Messages.text;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotWriteableException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.Map;

class BodyTest extends JmsCase {
  @JmsTest
  void aReceivedBodyIsReadOnlyUntilClearedWhichLeavesThePropertiesLocked() throws Exception {
    TextMessage received = roundTrip(message("old", "p", 1));
    assertThrows(MessageNotWriteableException.class, () -> received.setText("new"));
    received.clearBody();
    assertThat(received.getText()).isNull();
    received.setText("new");
    assertThat(received.getIntProperty("p")).isOne();
    assertThrows(MessageNotWriteableException.class, () -> received.setIntProperty("p", 2));
    assertThat(roundTrip(received).getText()).isEqualTo("new");
  }

  @JmsTest
  void everyKindOfReceivedBodyIsReadOnly() throws Exception {
    assertAllThrow(
        MessageNotWriteableException.class,
        () -> roundTrip(sender().createBytesMessage()).writeInt(1),
        () -> roundTrip(sender().createStreamMessage()).writeInt(1),
        () -> roundTrip(sender().createMapMessage()).setInt("k", 1),
        () -> roundTrip(sender().createObjectMessage()).setObject(1));
  }

  @JmsTest
  void changingAMessageAfterItsSendAltersNothing() throws Exception {
    Session session = session(SESSION_TRANSACTED);
    MessageProducer producer = session.createProducer(QUEUE);
    TextMessage message = message("first", "p", 1);
    producer.send(message);
    message.setText("second");
    message.setIntProperty("p", 2);
    producer.send(message);
    message.clearBody();
    session.commit();
    assertThat(browsed(session.createBrowser(QUEUE, "p = 1"))).containsExactly("first");
    assertDelivers(consumer(QUEUE), "first", "second");
  }

  @JmsTest
  void changingAReceivedMessageAltersNoRedeliveryAndNoOtherSubscriber() throws Exception {
    Session session = session(CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(TOPIC);
    MessageConsumer other = session.createConsumer(TOPIC);
    send(TOPIC, message("original", "p", 1));
    Message received = next(consumer);
    received.clearBody();
    received.clearProperties();
    received.setJMSType("changed");
    session.recover();
    for (Message again : List.of(next(consumer), next(other))) {
      assertThat(text(again)).isEqualTo("original");
      assertThat(again.getIntProperty("p")).isOne();
      assertThat(again.getJMSType()).isNull();
    }
  }

  @JmsTest
  void byteArraysAreCopiedInAndOut() throws Exception {
    byte[] bytes = {1, 2};
    MapMessage map = sender().createMapMessage();
    map.setBytes("k", bytes);
    map.setObject("o", bytes);
    map.setJMSCorrelationIDAsBytes(bytes);
    StreamMessage stream = sender().createStreamMessage();
    stream.writeObject(bytes);
    bytes[0] = 9;
    map.getBytes("k")[1] = 9;
    ((byte[]) map.getObject("o"))[1] = 9;
    ((byte[]) map.getBody(Map.class).get("o"))[1] = 9;
    map.getJMSCorrelationIDAsBytes()[1] = 9;
    assertThat(
            List.of(
                map.getBytes("k"),
                map.getBytes("o"),
                map.getJMSCorrelationIDAsBytes(),
                (byte[]) roundTrip(stream).readObject()))
        .allSatisfy(copy -> assertThat(copy).containsExactly(1, 2));
  }

  @JmsTest
  void nullIsALegalTextObjectMapValueAndStreamField() throws Exception {
    assertThat(roundTrip(sender().createTextMessage(null)).getText()).isNull();
    assertThat(roundTrip(sender().createTextMessage("")).getText()).isEmpty();
    assertThat(roundTrip(sender().createObjectMessage(null)).getObject()).isNull();
    MapMessage map = sender().createMapMessage();
    map.setObject("k", null);
    assertThat(roundTrip(map).itemExists("k")).isTrue();
    StreamMessage stream = sender().createStreamMessage();
    stream.writeObject(null);
    assertThat(roundTrip(stream).readString()).isNull();
  }

  @JmsTest
  void getBodyGivesTheBodyAsAnyTypeThatItCanBeAssignedTo() throws Exception {
    TextMessage text = roundTrip(sender().createTextMessage("t"));
    assertThat(text.getBody(CharSequence.class)).isEqualTo("t");
    assertThat(text.isBodyAssignableTo(Integer.class)).isFalse();
    assertThrows(MessageFormatException.class, () -> text.getBody(Integer.class));
    assertThat(roundTrip(sender().createObjectMessage(7)).getBody(Number.class)).isEqualTo(7);
    MapMessage map = sender().createMapMessage();
    map.setInt("k", 1);
    assertThat(roundTrip(map).getBody(Object.class)).isEqualTo(Map.of("k", 1));
  }

  @JmsTest
  void getBodyOfAMessageWithoutABodyIsNullForAnyType() throws Exception {
    Session session = sender();
    for (Message empty :
        List.of(
            session.createMessage(),
            session.createTextMessage(),
            session.createObjectMessage(),
            session.createMapMessage(),
            session.createBytesMessage())) {
      Message received = roundTrip(empty);
      assertThat(received.isBodyAssignableTo(Boolean.class)).isTrue();
      assertThat(received.getBody(Boolean.class)).isNull();
    }
  }

  @JmsTest
  void aMapKeepsEveryTypeOfValue() throws Exception {
    Map<String, Object> values =
        Map.of(
            "z", true, "b", (byte) 1, "s", (short) 2, "c", 'é', "i", 3, "l", 4L, "f", 5f, "d", 6d,
            "t", "text");
    MapMessage map = sender().createMapMessage();
    for (var value : values.entrySet()) {
      map.setObject(value.getKey(), value.getValue());
    }
    MapMessage received = roundTrip(map);
    assertThat(received.getBody(Object.class)).isEqualTo(values);
    assertThat(received.getLong("b")).isOne();
    assertThat(received.getString("c")).isEqualTo("é");
    assertAllThrow(
        MessageFormatException.class,
        () -> received.getInt("c"),
        () -> received.getChar("t"),
        () -> received.getBytes("t"),
        () -> map.setObject("k", List.of()));
    assertAllThrow(
        IllegalArgumentException.class, () -> map.setInt("", 1), () -> map.setInt(null, 1));
  }

  @JmsTest
  void aMissingMapEntryReadsLikeValueOfNull() throws Exception {
    MapMessage map = roundTrip(sender().createMapMessage());
    assertThat(map.getBoolean("k")).isFalse();
    assertThat(map.getString("k")).isNull();
    assertThat(map.getBytes("k")).isNull();
    assertAllThrow(NumberFormatException.class, () -> map.getByte("k"), () -> map.getLong("k"));
    assertAllThrow(NullPointerException.class, () -> map.getChar("k"), () -> map.getDouble("k"));
  }
}
