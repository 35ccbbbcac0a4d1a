package io.postern.benchmark.plan;

/** A JMS provider, known to the client only by its JNDI context factory. */
public enum Provider {
  POSTERN("io.postern.jndi.PosternInitialContextFactory"),
  ARTEMIS("org.apache.activemq.artemis.jndi.ActiveMQInitialContextFactory"),
  CLASSIC("org.apache.activemq.jndi.ActiveMQInitialContextFactory");

  public final String contextFactory;

  Provider(String contextFactory) {
    this.contextFactory = contextFactory;
  }
}
