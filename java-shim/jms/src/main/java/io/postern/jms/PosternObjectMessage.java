package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.ObjectMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A message whose body is a serialized object. Each request for it makes a new copy. */
final class PosternObjectMessage extends PosternMessage implements ObjectMessage {
  PosternObjectMessage() {}

  PosternObjectMessage(Origin origin, byte[] delivery) {
    super(origin, delivery);
  }

  @Override
  byte bodyKind() {
    return Format.OBJECT_BODY;
  }

  @Override
  boolean hasNullBody() {
    return bodyStart == bodyEnd;
  }

  @Override
  @Nullable Object bodyAs(Class<?> type) throws JMSException {
    Object object = getObject();
    if (object != null) {
      checkAssignable(object.getClass(), type);
    }
    return object;
  }

  @Override
  public void setObject(@Nullable Serializable object) throws JMSException {
    checkWritable();
    body = object == null ? Format.NO_BYTES : serialize(object);
    bodyEnd = body.length;
  }

  private static byte[] serialize(Serializable object) throws JMSException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(object);
    } catch (IOException | RuntimeException | StackOverflowError e) {
      throw Errors.format("the object cannot be serialized", e);
    }
    return bytes.toByteArray();
  }

  @Override
  public @Nullable Serializable getObject() throws JMSException {
    if (hasNullBody()) {
      return null;
    }
    // A writable body holds what this application serialized itself.
    TrustedClasses trusted = readOnly ? origin.trustedClasses : TrustedClasses.ALL;
    try {
      return (Serializable) trusted.deserialize(body, bodyStart, bodyEnd - bodyStart);
    } catch (IOException
        | ClassNotFoundException
        | RuntimeException
        | LinkageError
        | StackOverflowError e) {
      throw Errors.format("the object cannot be deserialized", e);
    }
  }
}
