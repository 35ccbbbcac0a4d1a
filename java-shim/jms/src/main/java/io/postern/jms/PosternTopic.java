package io.postern.jms;

import jakarta.jms.Topic;
import javax.naming.Reference;
import javax.naming.Referenceable;

/** A topic, by name. Making one does nothing at the broker. */
public final class PosternTopic extends PosternDestination implements Topic, Referenceable {
  private static final long serialVersionUID = 1L;

  /** Makes a topic that is named later, by {@link #setPhysicalName}. */
  public PosternTopic() {
    this("");
  }

  public PosternTopic(String physicalName) {
    super(physicalName);
  }

  public void setPhysicalName(String physicalName) {
    rename(physicalName);
  }

  @Override
  public String getTopicName() {
    return getPhysicalName();
  }

  @Override
  public Reference getReference() {
    return reference();
  }

  @Override
  byte kind() {
    return TOPIC;
  }
}
