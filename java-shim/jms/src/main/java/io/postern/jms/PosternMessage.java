package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotWriteableException;
import org.jspecify.annotations.Nullable;

/** A message with no body, and the base of those that have one. */
class PosternMessage extends MessageProperties {
  // The encoded body. That of a received message lies in its delivery, and is sent again from
  // there.
  byte[] body = Format.NO_BYTES;
  int bodyStart;
  int bodyEnd;

  boolean readOnly;

  PosternMessage() {}

  PosternMessage(Origin origin, byte[] delivery) {
    super(origin, delivery);
    body = delivery;
    bodyStart = headEnd();
    bodyEnd = delivery.length;
    readOnly = true;
  }

  /** Wraps a delivery, and decodes nothing of it. */
  static PosternMessage received(Origin origin, byte[] delivery) {
    switch (delivery[Decoder.intAt(delivery, Format.MESSAGE_OFFSET_AT) + Format.KIND_AT]) {
      case Format.NO_BODY:
        return new PosternMessage(origin, delivery);
      case Format.TEXT_BODY:
        return new PosternTextMessage(origin, delivery);
      case Format.MAP_BODY:
        return new PosternMapMessage(origin, delivery);
      case Format.STREAM_BODY:
        return new PosternStreamMessage(origin, delivery);
      case Format.OBJECT_BODY:
        return new PosternObjectMessage(origin, delivery);
      default:
        // A kind from a later version can at least be read as bytes.
        return new PosternBytesMessage(origin, delivery);
    }
  }

  byte bodyKind() {
    return Format.NO_BODY;
  }

  /** Whether the text or object is null, which an empty body cannot say. */
  boolean hasNullBody() {
    return false;
  }

  /**
   * Encodes the body for a send, unless it is encoded already.
   *
   * @return false if nothing was appended, and the body is to be taken from {@link #body}
   */
  boolean appendBody(Encoder out) throws JMSException {
    return false;
  }

  /** Returns a copy of the body, which is of the given type, or null if there is no body. */
  @Nullable Object bodyAs(Class<?> type) throws JMSException {
    return null;
  }

  static void checkAssignable(Class<?> actual, Class<?> wanted) throws JMSException {
    if (!wanted.isAssignableFrom(actual)) {
      throw Errors.format(
          "the body is a " + actual.getTypeName() + ", not a " + wanted.getTypeName());
    }
  }

  final void checkWritable() throws JMSException {
    if (readOnly) {
      throw new MessageNotWriteableException("the body is read-only until clearBody is called");
    }
  }

  @Override
  public <T> @Nullable T getBody(Class<T> type) throws JMSException {
    return type.cast(bodyAs(type));
  }

  @Override
  @SuppressWarnings("rawtypes") // As the interface declares it.
  public final boolean isBodyAssignableTo(Class type) throws JMSException {
    try {
      bodyAs(type);
      return true;
    } catch (MessageFormatException e) {
      return false;
    }
  }

  @Override
  public void clearBody() {
    body = Format.NO_BYTES;
    bodyStart = 0;
    bodyEnd = 0;
    readOnly = false;
  }

  @Override
  public final void acknowledge() throws JMSException {
    if (origin.session != null) {
      origin.session.acknowledge(delivery);
    }
  }

  /** Names the message but shows none of its content, as this ends up in logs. */
  @Override
  public final String toString() {
    return getClass().getSimpleName() + "[" + getJMSMessageID() + "]";
  }
}
