package io.postern.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import org.jspecify.annotations.Nullable;

/** A message whose body is a string, which is decoded when it is first asked for. */
final class PosternTextMessage extends PosternMessage implements TextMessage {
  private @Nullable String text;

  PosternTextMessage(@Nullable String text) {
    this.text = text;
  }

  PosternTextMessage(Origin origin, byte[] delivery) {
    super(origin, delivery);
  }

  @Override
  byte bodyKind() {
    return Format.TEXT_BODY;
  }

  @Override
  boolean hasNullBody() {
    return readOnly ? hasFlag(Format.NULL_BODY) : text == null;
  }

  @Override
  boolean appendBody(Encoder out) throws JMSException {
    if (readOnly || text == null) {
      return false;
    }
    out.putText(text);
    return true;
  }

  @Override
  @Nullable Object bodyAs(Class<?> type) throws JMSException {
    if (!hasNullBody()) {
      checkAssignable(String.class, type);
    }
    return getText();
  }

  @Override
  public @Nullable String getText() {
    if (text == null && !hasNullBody()) {
      text = new String(body, bodyStart, bodyEnd - bodyStart, UTF_8);
    }
    return text;
  }

  @Override
  public void setText(@Nullable String text) throws JMSException {
    checkWritable();
    this.text = text;
  }

  @Override
  public void clearBody() {
    super.clearBody();
    text = null;
  }
}
