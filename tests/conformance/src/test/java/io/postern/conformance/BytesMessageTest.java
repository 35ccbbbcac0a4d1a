package io.postern.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.BytesMessage;
import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotReadableException;
import jakarta.jms.MessageNotWriteableException;
import java.util.List;

class BytesMessageTest extends JmsCase {
  @JmsTest
  void valuesAreWrittenAsDataOutputWritesThem() throws Exception {
    BytesMessage message = sender().createBytesMessage();
    message.writeBoolean(true);
    message.writeShort((short) -2);
    message.writeObject(258);
    message.writeChar('A');
    message.writeUTF("\0é");
    message.writeBytes(new byte[] {7, 8, 9}, 1, 1);
    BytesMessage received = roundTrip(message);
    assertThat(received.getBody(byte[].class))
        .containsExactly(1, -1, -2, 0, 0, 1, 2, 0, 65, 0, 4, 0xc0, 0x80, 0xc3, 0xa9, 8);
    assertThat(received.getBodyLength()).isEqualTo(16);
    assertThat(received.readBoolean()).isTrue();
    assertThat(received.readUnsignedShort()).isEqualTo(65534);
    assertThat(received.readInt()).isEqualTo(258);
    assertThat(received.readChar()).isEqualTo('A');
    assertThat(received.readUTF()).isEqualTo("\0é");
    assertThat(received.readBytes(new byte[4])).isOne();
    assertThat(received.readBytes(new byte[4])).isEqualTo(-1);
  }

  @JmsTest
  void theBodyIsWriteOnlyUntilResetAndReadOnlyAfter() throws Exception {
    BytesMessage message = sender().createBytesMessage();
    message.writeLong(5);
    assertAllThrow(MessageNotReadableException.class, message::readLong, message::getBodyLength);
    message.reset();
    assertThrows(MessageNotWriteableException.class, () -> message.writeInt(1));
    assertThat(message.readLong()).isEqualTo(5);
    assertThrows(MessageEOFException.class, message::readByte);
  }

  @JmsTest
  void aReadPastTheEndLeavesThePositionUnchanged() throws Exception {
    BytesMessage message = sender().createBytesMessage();
    message.writeInt(9);
    BytesMessage received = roundTrip(message);
    assertThrows(MessageEOFException.class, received::readLong);
    assertThat(received.readInt()).isEqualTo(9);
  }

  @JmsTest
  void nullAndForeignTypesCannotBeWritten() throws Exception {
    BytesMessage message = sender().createBytesMessage();
    assertThrows(NullPointerException.class, () -> message.writeObject(null));
    assertThrows(MessageFormatException.class, () -> message.writeObject(List.of()));
  }

  @JmsTest
  void getBodyResetsBeforeAndAfter() throws Exception {
    BytesMessage message = sender().createBytesMessage();
    message.writeBytes(new byte[] {1, 2});
    assertThat(message.getBody(byte[].class)).containsExactly(1, 2);
    assertThat(message.readByte()).isEqualTo((byte) 1);
    assertThat(message.getBody(byte[].class)).containsExactly(1, 2);
    assertThat(message.readByte()).isEqualTo((byte) 1);
  }

  @JmsTest
  void aPartlyReadMessageIsForwardedWhole() throws Exception {
    BytesMessage message = sender().createBytesMessage();
    message.writeBytes(new byte[] {1, 2});
    BytesMessage received = roundTrip(message);
    received.readByte();
    assertThat(roundTrip(received).getBody(byte[].class)).containsExactly(1, 2);
  }
}
