package io.postern.benchmark.client;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.util.Properties;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NamingException;

/** All that the client knows of a provider. */
record Jndi(ConnectionFactory factory, Queue queue, Topic topic) {
  static Jndi lookUp(String contextFactory, String url) throws NamingException {
    Properties environment = new Properties();
    environment.setProperty(Context.INITIAL_CONTEXT_FACTORY, contextFactory);
    environment.setProperty(Context.PROVIDER_URL, url);
    environment.setProperty("queue.Orders", "orders");
    environment.setProperty("topic.Events", "events");
    Context context = new InitialContext(environment);
    return new Jndi(
        (ConnectionFactory) context.lookup("ConnectionFactory"),
        (Queue) context.lookup("Orders"),
        (Topic) context.lookup("Events"));
  }
}
