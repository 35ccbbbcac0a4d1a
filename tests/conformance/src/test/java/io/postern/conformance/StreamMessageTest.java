package io.postern.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotReadableException;
import jakarta.jms.MessageNotWriteableException;
import jakarta.jms.StreamMessage;
import java.util.List;

class StreamMessageTest extends JmsCase {
  @JmsTest
  void fieldsKeepTheirTypesAndOrder() throws Exception {
    Object[] fields = {true, (byte) 1, (short) 2, 'c', 3, 4L, 5f, 6d, "text", new byte[] {7}};
    StreamMessage received = received(fields);
    for (Object field : fields) {
      assertThat(received.readObject()).isEqualTo(field);
    }
    assertThrows(MessageEOFException.class, received::readObject);
  }

  @JmsTest
  void theBodyIsWriteOnlyUntilResetAndReadOnlyAfter() throws Exception {
    StreamMessage message = sender().createStreamMessage();
    message.writeInt(5);
    assertThrows(MessageNotReadableException.class, message::readInt);
    message.reset();
    assertThrows(MessageNotWriteableException.class, () -> message.writeInt(6));
    assertThat(message.readInt()).isEqualTo(5);
  }

  @JmsTest
  void aFieldThatFailsToConvertCanBeReadAsAnotherType() throws Exception {
    StreamMessage received = received(7L, "seven");
    assertThrows(MessageFormatException.class, received::readInt);
    assertThat(received.readString()).isEqualTo("7");
    assertThrows(NumberFormatException.class, received::readInt);
    assertThat(received.readString()).isEqualTo("seven");
  }

  @JmsTest
  void readBytesTellsNullEmptyAndExactlyFilledFieldsApart() throws Exception {
    StreamMessage received =
        received(null, new byte[0], new byte[] {1, 2}, new byte[] {3, 4, 5}, "end");
    byte[] buffer = new byte[2];
    for (int expected : new int[] {-1, 0, 2, -1, 2, 1}) {
      assertThat(received.readBytes(buffer)).isEqualTo(expected);
    }
    assertThat(buffer).containsExactly(5, 4);
    assertThat(received.readString()).isEqualTo("end");
  }

  @JmsTest
  void aByteFieldMustBeReadToItsEndBeforeTheNextField() throws Exception {
    StreamMessage received = received(new byte[] {1, 2, 3}, 4);
    received.readBytes(new byte[2]);
    assertAllThrow(MessageFormatException.class, received::readInt, received::readObject);
    assertThat(received.readBytes(new byte[2])).isOne();
    assertThat(received.readInt()).isEqualTo(4);
  }

  @JmsTest
  void getBodyAlwaysFails() throws Exception {
    for (StreamMessage received : List.of(received(), received(1))) {
      assertThat(received.isBodyAssignableTo(Object.class)).isFalse();
      assertThrows(MessageFormatException.class, () -> received.getBody(Object.class));
    }
  }

  private StreamMessage received(Object... fields) throws Exception {
    StreamMessage message = sender().createStreamMessage();
    for (Object field : fields) {
      message.writeObject(field);
    }
    return roundTrip(message);
  }
}
