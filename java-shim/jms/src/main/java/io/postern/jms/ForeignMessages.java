package io.postern.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageEOFException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.Enumeration;

/** Deals with the message classes of other providers, through the JMS interfaces alone. */
final class ForeignMessages {
  private static final int CHUNK_BYTES = 8192;

  private ForeignMessages() {}

  /** Copies the body, the properties, and the headers that a send leaves alone. */
  static PosternMessage copyOf(Message foreign) throws JMSException {
    try {
      PosternMessage copy = copyBody(foreign);
      copy.setJMSReplyTo(foreign.getJMSReplyTo());
      copy.setJMSType(foreign.getJMSType());
      copyCorrelationId(foreign, copy);
      for (Enumeration<?> names = foreign.getPropertyNames(); names.hasMoreElements(); ) {
        String name = (String) names.nextElement();
        copy.setObjectProperty(name, foreign.getObjectProperty(name));
      }
      return copy;
    } catch (JMSException | RuntimeException e) {
      throw Errors.format("this " + foreign.getClass().getName() + " cannot be read", e);
    }
  }

  private static void copyCorrelationId(Message foreign, Message copy) throws JMSException {
    String text = foreign.getJMSCorrelationID();
    if (text != null) {
      copy.setJMSCorrelationID(text);
      return;
    }
    try {
      copy.setJMSCorrelationIDAsBytes(foreign.getJMSCorrelationIDAsBytes());
    } catch (UnsupportedOperationException ignored) {
      // A provider need not have correlation ids of bytes.
    }
  }

  private static PosternMessage copyBody(Message foreign) throws JMSException {
    if (foreign instanceof TextMessage) {
      return new PosternTextMessage(((TextMessage) foreign).getText());
    }
    if (foreign instanceof BytesMessage) {
      return copyBytes((BytesMessage) foreign);
    }
    if (foreign instanceof MapMessage) {
      return copyMap((MapMessage) foreign);
    }
    if (foreign instanceof StreamMessage) {
      return copyStream((StreamMessage) foreign);
    }
    if (foreign instanceof ObjectMessage) {
      PosternObjectMessage copy = new PosternObjectMessage();
      copy.setObject(((ObjectMessage) foreign).getObject());
      return copy;
    }
    return new PosternMessage();
  }

  private static PosternMessage copyBytes(BytesMessage foreign) throws JMSException {
    PosternBytesMessage copy = new PosternBytesMessage();
    byte[] chunk = new byte[CHUNK_BYTES];
    foreign.reset();
    for (int count = foreign.readBytes(chunk); count > 0; count = foreign.readBytes(chunk)) {
      copy.writeBytes(chunk, 0, count);
    }
    foreign.reset();
    return copy;
  }

  private static PosternMessage copyMap(MapMessage foreign) throws JMSException {
    PosternMapMessage copy = new PosternMapMessage();
    for (Enumeration<?> names = foreign.getMapNames(); names.hasMoreElements(); ) {
      String name = (String) names.nextElement();
      copy.setObject(name, foreign.getObject(name));
    }
    return copy;
  }

  private static PosternMessage copyStream(StreamMessage foreign) throws JMSException {
    PosternStreamMessage copy = new PosternStreamMessage();
    foreign.reset();
    try {
      while (true) {
        copy.writeObject(foreign.readObject());
      }
    } catch (MessageEOFException end) {
      foreign.reset();
      return copy;
    }
  }

  /** Gives the foreign message the headers that the send has set on its copy. */
  static void copySendHeaders(PosternMessage sent, Message foreign) throws JMSException {
    foreign.setJMSMessageID(sent.getJMSMessageID());
    foreign.setJMSTimestamp(sent.getJMSTimestamp());
    foreign.setJMSExpiration(sent.getJMSExpiration());
    foreign.setJMSDeliveryMode(sent.getJMSDeliveryMode());
    foreign.setJMSPriority(sent.getJMSPriority());
    try {
      foreign.setJMSDestination(sent.getJMSDestination());
    } catch (InvalidDestinationException | ClassCastException ignored) {
      // Some providers' messages hold only their own destinations.
    }
    try {
      foreign.setJMSDeliveryTime(sent.getJMSDeliveryTime());
    } catch (AbstractMethodError | NoSuchMethodError ignored) {
      // The message, or the API itself, is of JMS 1.1.
    }
  }
}
