package io.postern.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.MessageFormatException;
import jakarta.jms.StreamMessage;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MessageFormatTest {
  private static final String DEAD_REASON = "JMS_Postern_DeadReason";

  @Test
  void aMessageIsLaidOutAsDocumented() throws JMSException {
    PosternTextMessage message = new PosternTextMessage("é");
    message.setJMSReplyTo(new PosternTopic("t"));
    message.setJMSCorrelationID("c");
    message.setIntProperty("p", 5);

    String encoded = HexFormat.of().formatHex(Wire.encode(message));

    String expected =
        String.join(
            " ",
            "01 01 01 04 0000004d",
            message.getJMSMessageID().substring("ID:".length()),
            "0000000102030405 0000000000000000 0000000102030405",
            "01 00000001 71",
            "02 00000001 74",
            "08 00000001 63",
            "00",
            "00000001 70 04 00000005",
            "c3a9");
    assertThat(encoded).isEqualTo(expected.replace(" ", ""));
  }

  @Test
  void aWriterCountsIdsUpFromItsOwnRandomStart() {
    MessageIds ids = new MessageIds();

    assertThat(ids.nextLow() + 1).isEqualTo(ids.nextLow());
    assertThat(ids.high()).isNotEqualTo(new MessageIds().high());
  }

  @Test
  void aPairOfSurrogatesSurvivesAtEveryOffsetOfALongText() throws JMSException {
    for (int offset = 0; offset < 4200; offset++) {
      String text = "x".repeat(offset) + "😀\0€";

      assertThat(Wire.roundTrip(new PosternTextMessage(text)).getText()).isEqualTo(text);
    }
  }

  @Test
  void anUnpairedSurrogateIsRefusedAtEveryOffsetOfALongText() {
    for (int offset : new int[] {0, 47, 48, 2046, 2047, 2048, 4095}) {
      for (String rest : new String[] {"\ud83d", "\ud83dx", "\ude00x"}) {
        PosternTextMessage message = new PosternTextMessage("x".repeat(offset) + rest);

        assertThatThrownBy(() -> Wire.encode(message))
            .isInstanceOf(MessageFormatException.class)
            .hasMessageContaining("unpaired surrogate at index " + offset + ",");
      }
    }
  }

  @Test
  void aRefusedStreamFieldLeavesNothingBehind() throws JMSException {
    PosternStreamMessage message = new PosternStreamMessage();
    assertThatThrownBy(() -> message.writeString("\ud83d"))
        .isInstanceOf(MessageFormatException.class);
    message.writeInt(1);

    assertThat(Wire.roundTrip(message).readObject()).isEqualTo(1);
  }

  @Test
  void propertiesReadTheSameInPlaceAndOnceListed() throws JMSException {
    Object[] values = {true, (byte) -1, (short) -2, -3, -4L, 5.5f, 6.5, "ß", null};
    Map<String, Object> properties = new LinkedHashMap<>();
    PosternMessage sent = new PosternMessage();
    for (int i = 200; i > 0; i--) {
      String name = (i % 2 == 0 ? "a" : "ä") + i;
      properties.put(name, values[i % values.length]);
      sent.setObjectProperty(name, "replaced");
      sent.setObjectProperty(name, properties.get(name));
    }
    PosternMessage inPlace = Wire.roundTrip(sent);
    PosternMessage listed = Wire.roundTrip(sent);
    properties.put("JMSXDeliveryCount", 1);

    assertThat(Collections.list(listed.getPropertyNames()))
        .isEqualTo(List.copyOf(properties.keySet()));
    for (PosternMessage received : List.of(inPlace, listed)) {
      for (String name : properties.keySet()) {
        assertThat(received.propertyExists(name)).isTrue();
        assertThat(received.getObjectProperty(name)).isEqualTo(properties.get(name));
      }
      assertThat(received.propertyExists("a")).isFalse();
    }
  }

  @Test
  void theBrokersPropertiesHideTheSendersButAreNotSentOn() throws JMSException {
    PosternMessage sent = new PosternMessage();
    sent.setStringProperty("shared", "sender");
    PosternMessage dead =
        Wire.receive(
            Wire.delivery(Wire.encode(sent), 9, "shared", "broker", DEAD_REASON, "expired"));
    assertThat(dead.getStringProperty("shared")).isEqualTo("broker");
    assertThat(dead.getIntProperty("JMSXDeliveryCount")).isEqualTo(9);

    PosternMessage again = Wire.roundTrip(dead);

    assertThat(again.getStringProperty("shared")).isEqualTo("sender");
    assertThat(again.propertyExists(DEAD_REASON)).isFalse();
    assertThat(again.getIntProperty("JMSXDeliveryCount")).isEqualTo(1);
    assertThat(again.getJMSRedelivered()).isFalse();
  }

  @Test
  void theBrokersPropertiesAreNotSentWhenCopiedToAnotherMessage() throws JMSException {
    PosternMessage copy = new PosternMessage();
    copy.setIntProperty("JMSXDeliveryCount", 9);
    copy.setStringProperty(DEAD_REASON, "expired");

    assertThat(Wire.encode(copy)).hasSameSizeAs(Wire.encode(new PosternMessage()));
  }

  @Test
  void aReceivedMessageIsSentAgainFromItsOwnBytes() throws JMSException {
    PosternTextMessage received = Wire.roundTrip(new PosternTextMessage("text"));
    MessageWriter writer = new MessageWriter();

    writer.write(received, new PosternQueue("next"), new SendOptions(), Wire.NOW_MS);

    assertThat(writer.body).isSameAs(received.delivery);
    assertThat(writer.bodyLength).isEqualTo(4);
  }

  @Test
  void aBodyThatIsWrittenOnceTakesExactlyItsSize() throws JMSException {
    PosternBytesMessage message = new PosternBytesMessage();
    message.writeBytes(new byte[1000]);
    message.reset();

    assertThat(message.body).hasSize(1000);
  }

  @Test
  void anExpirationPastTheEndOfTimeDoesNotWrapAround() throws JMSException {
    PosternMessage message = new PosternMessage();
    SendOptions options = new SendOptions();
    options.setTimeToLiveMs(Long.MAX_VALUE);

    new MessageWriter().write(message, new PosternQueue("q"), options, Wire.NOW_MS);

    assertThat(message.getJMSExpiration()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void aBodyThatIsCutShortIsAFormatError() throws JMSException {
    PosternMapMessage map = new PosternMapMessage();
    map.setString("name", "value");
    PosternStreamMessage stream = new PosternStreamMessage();
    stream.writeBytes(new byte[20]);

    for (int missing = 1; missing < 18; missing++) {
      MapMessage cutMap = (MapMessage) cut(map, missing);
      StreamMessage cutStream = (StreamMessage) cut(stream, missing);

      assertThatThrownBy(() -> cutMap.getObject("name")).isInstanceOf(MessageFormatException.class);
      assertThatThrownBy(cutStream::readObject).isInstanceOf(MessageFormatException.class);
    }
  }

  private static PosternMessage cut(PosternMessage message, int missing) throws JMSException {
    byte[] encoded = Wire.encode(message);
    return Wire.receive(Wire.delivery(Arrays.copyOf(encoded, encoded.length - missing), 1));
  }
}
