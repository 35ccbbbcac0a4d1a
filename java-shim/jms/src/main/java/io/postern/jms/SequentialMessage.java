package io.postern.jms;

import jakarta.jms.JMSException;
import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageNotReadableException;
import org.jspecify.annotations.Nullable;

/** A message whose body is write-only until {@link #reset}, and then is read from front to back. */
abstract class SequentialMessage extends PosternMessage {
  /** The offset in {@link #body} of the next read. */
  int position;

  private @Nullable Encoder writer;

  SequentialMessage() {}

  SequentialMessage(Origin origin, byte[] delivery) {
    super(origin, delivery);
    position = bodyStart;
  }

  final Encoder writer() throws JMSException {
    checkWritable();
    if (writer == null) {
      writer = new Encoder();
    }
    return writer;
  }

  /** Makes {@link #body} show all that has been written, without copying it. */
  final void exposeWritten() {
    if (writer != null) {
      body = writer.array();
      bodyEnd = writer.length();
    }
  }

  /** Checks that the body can be read, and that so many bytes of it are left. */
  final void checkReadable(int count) throws JMSException {
    if (!readOnly) {
      throw new MessageNotReadableException("the body is write-only until reset is called");
    }
    if (count > bodyEnd - position) {
      throw new MessageEOFException("the read goes past the end of the body");
    }
  }

  @Override
  final boolean appendBody(Encoder out) {
    exposeWritten();
    return false;
  }

  public void reset() {
    exposeWritten();
    readOnly = true;
    position = bodyStart;
  }

  @Override
  public final void clearBody() {
    super.clearBody();
    writer = null;
  }
}
