package io.postern.conformance;

import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.next;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotWriteableException;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;

class PropertyTest extends JmsCase {
  @JmsTest
  void everyTypeOfPropertyKeepsItsTypeAndValue() throws Exception {
    List<Object> values =
        List.of(
            true,
            Byte.MIN_VALUE,
            Short.MIN_VALUE,
            Integer.MIN_VALUE,
            Long.MIN_VALUE,
            Float.MIN_VALUE,
            Double.NaN,
            "");
    Message message = sender().createMessage();
    for (Object value : values) {
      message.setObjectProperty("a" + value.getClass().getSimpleName(), value);
    }
    Message received = roundTrip(message);
    for (Object value : values) {
      assertThat(received.getObjectProperty("a" + value.getClass().getSimpleName()))
          .isEqualTo(value);
    }
  }

  @JmsTest
  void theDeliveryCountIsListedAndHeadersAreNot() throws Exception {
    Message message = message("a", "colour", "red");
    message.setJMSCorrelationID("c");
    message.setJMSType("t");
    Message received = roundTrip(message);
    assertFirstDelivery(received, "a");
    assertThat(names(received.getPropertyNames()))
        .containsExactlyInAnyOrder("colour", "JMSXDeliveryCount");
    assertThat(received.propertyExists("JMSCorrelationID")).isFalse();
  }

  @JmsTest
  void aForwardedMessageStartsItsCountAgain() throws Exception {
    send(OTHER_QUEUE, "a");
    Session session = session(CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(OTHER_QUEUE);
    next(consumer);
    session.recover();
    assertFirstDelivery(roundTrip(next(consumer)), "a");
  }

  @JmsTest
  void groupIdAndSequenceAreCarriedAndAdvertised() throws Exception {
    Message message = message("a", "JMSXGroupID", "g");
    message.setIntProperty("JMSXGroupSeq", 2);
    Message received = roundTrip(message);
    assertThat(received.getStringProperty("JMSXGroupID")).isEqualTo("g");
    assertThat(received.getIntProperty("JMSXGroupSeq")).isEqualTo(2);
    assertThat(names(connect().getMetaData().getJMSXPropertyNames()))
        .contains("JMSXGroupID", "JMSXGroupSeq", "JMSXDeliveryCount");
  }

  @JmsTest
  void readsWidenAndNeverNarrow() throws Exception {
    Message small = roundTrip(message("", "p", (byte) -3));
    assertThat(small.getShortProperty("p")).isEqualTo((short) -3);
    assertThat(small.getIntProperty("p")).isEqualTo(-3);
    assertThat(small.getLongProperty("p")).isEqualTo(-3);
    Message single = roundTrip(message("", "p", 1.5f));
    assertThat(single.getDoubleProperty("p")).isEqualTo(1.5);
    assertAllThrow(
        MessageFormatException.class,
        () -> small.getBooleanProperty("p"),
        () -> small.getFloatProperty("p"),
        () -> small.getDoubleProperty("p"),
        () -> single.getLongProperty("p"),
        () -> message("", "p", (short) 1).getByteProperty("p"),
        () -> message("", "p", 1).getShortProperty("p"),
        () -> message("", "p", 1L).getIntProperty("p"),
        () -> message("", "p", 1.0).getFloatProperty("p"),
        () -> message("", "p", true).getIntProperty("p"));
  }

  @JmsTest
  void everyTypeConvertsToAndFromString() throws Exception {
    for (Object value : List.of(true, (byte) 1, (short) 2, 3, 4L, 5.5f, 6.5)) {
      assertThat(message("", "p", value).getStringProperty("p")).isEqualTo(value.toString());
    }
    Message number = roundTrip(message("", "p", "12"));
    assertThat(number.getByteProperty("p")).isEqualTo((byte) 12);
    assertThat(number.getLongProperty("p")).isEqualTo(12);
    assertThat(number.getDoubleProperty("p")).isEqualTo(12);
    assertThat(number.getBooleanProperty("p")).isFalse();
    Message word = message("", "p", "TRUE");
    assertThat(word.getBooleanProperty("p")).isTrue();
    assertAllThrow(
        NumberFormatException.class,
        () -> word.getIntProperty("p"),
        () -> word.getFloatProperty("p"));
  }

  @JmsTest
  void aMissingPropertyReadsLikeValueOfNull() throws Exception {
    Message message = roundTrip(sender().createMessage());
    assertThat(message.getBooleanProperty("p")).isFalse();
    assertThat(message.getStringProperty("p")).isNull();
    assertThat(message.getObjectProperty("p")).isNull();
    assertAllThrow(
        NumberFormatException.class,
        () -> message.getByteProperty("p"),
        () -> message.getShortProperty("p"),
        () -> message.getIntProperty("p"),
        () -> message.getLongProperty("p"));
    assertAllThrow(
        NullPointerException.class,
        () -> message.getFloatProperty("p"),
        () -> message.getDoubleProperty("p"));
  }

  @JmsTest
  void otherTypesAndEmptyNamesAreRefused() throws Exception {
    Message message = sender().createMessage();
    for (Object value : List.of('c', new byte[1], BigDecimal.ONE, List.of())) {
      assertThrows(MessageFormatException.class, () -> message.setObjectProperty("p", value));
    }
    assertAllThrow(
        IllegalArgumentException.class,
        () -> message.setIntProperty(null, 1),
        () -> message.setStringProperty("", "v"));
  }

  @JmsTest
  void receivedPropertiesAreReadOnlyUntilClearedWhichLeavesTheBodyLocked() throws Exception {
    TextMessage received = roundTrip(message("body", "p", 1));
    assertThrows(MessageNotWriteableException.class, () -> received.setIntProperty("q", 2));
    received.clearProperties();
    received.setIntProperty("q", 2);
    assertThat(received.propertyExists("p")).isFalse();
    assertThat(received.getText()).isEqualTo("body");
    assertThrows(MessageNotWriteableException.class, () -> received.setText("other"));
    assertThat(roundTrip(received).getIntProperty("q")).isEqualTo(2);
  }

  @JmsTest
  void namesWithHyphensAndDotsAreCarried() throws Exception {
    for (String name : List.of("x-b3-traceid", "otel.span.id")) {
      assertThat(roundTrip(message("", name, "7")).getStringProperty(name)).isEqualTo("7");
    }
  }

  private static List<String> names(Enumeration<?> names) {
    return Collections.list(names).stream().map(String.class::cast).toList();
  }
}
