package io.postern.jms;

import jakarta.jms.JMSException;

/** Carries a message from {@link MessageWriter} to a delivery, as the format lays them out. */
final class Wire {
  static final long NOW_MS = 0x0102030405L;

  private Wire() {}

  static byte[] encode(PosternMessage message) throws JMSException {
    MessageWriter writer = new MessageWriter();
    writer.write(message, new PosternQueue("q"), new SendOptions(), NOW_MS);
    Encoder out = new Encoder();
    out.putBytes(writer.head(), 0, writer.headLength);
    out.putBytes(writer.body, writer.bodyOffset, writer.bodyLength);
    return out.toByteArray();
  }

  /** Takes the broker's properties as names and values, alternating. */
  static byte[] delivery(byte[] encoded, int deliveryCount, String... brokerProperties)
      throws JMSException {
    Encoder out = new Encoder();
    out.putInt(1);
    out.putInt(deliveryCount);
    out.putLong(7);
    out.putInt(0);
    for (int i = 0; i < brokerProperties.length; i += 2) {
      out.putString(brokerProperties[i]);
      out.putValue(brokerProperties[i + 1]);
    }
    out.setInt(Format.MESSAGE_OFFSET_AT, out.length());
    out.putBytes(encoded);
    return out.toByteArray();
  }

  static PosternMessage receive(byte[] delivery) {
    return PosternMessage.received(Origin.APPLICATION, delivery);
  }

  @SuppressWarnings("unchecked") // A message arrives as the class that it was sent as.
  static <M extends PosternMessage> M roundTrip(M message) throws JMSException {
    return (M) receive(delivery(encode(message), 1));
  }
}
