package io.postern.jms;

import jakarta.jms.Queue;
import javax.naming.Reference;
import javax.naming.Referenceable;

/** A queue, by name. Making one does nothing at the broker. */
public final class PosternQueue extends PosternDestination implements Queue, Referenceable {
  private static final long serialVersionUID = 1L;

  /** Makes a queue that is named later, by {@link #setPhysicalName}. */
  public PosternQueue() {
    this("");
  }

  public PosternQueue(String physicalName) {
    super(physicalName);
  }

  public void setPhysicalName(String physicalName) {
    rename(physicalName);
  }

  @Override
  public String getQueueName() {
    return getPhysicalName();
  }

  @Override
  public Reference getReference() {
    return reference();
  }

  @Override
  byte kind() {
    return QUEUE;
  }
}
