package io.postern.jndi;

import io.postern.jms.PosternConnectionFactory;
import io.postern.jms.PosternQueue;
import io.postern.jms.PosternTopic;
import io.postern.jms.ServedName;
import jakarta.jms.JMSException;
import javax.naming.NamingException;
import javax.naming.Reference;
import org.jspecify.annotations.Nullable;

/** The names in the {@code <jndi>} section of the broker at the provider URL. */
final class ServedBindings {
  private final @Nullable PosternConnectionFactory provider;
  private volatile Bindings latest = new Bindings();

  ServedBindings(@Nullable PosternConnectionFactory provider) {
    this.provider = provider;
  }

  /** Returns what the broker said when it was last asked. */
  Bindings latest() {
    return latest;
  }

  /** Asks the broker, on a connection that ends with the call: programs seldom close a context. */
  Bindings fetch() throws JMSException, NamingException {
    Bindings fetched = new Bindings();
    if (provider != null) {
      for (ServedName served : provider.servedNames()) {
        fetched.bind(served.name(), reference(served, provider));
      }
    }
    latest = fetched;
    return fetched;
  }

  private static Reference reference(ServedName served, PosternConnectionFactory provider)
      throws NamingException {
    switch (served.kind()) {
      case QUEUE:
        return new PosternQueue(served.value()).getReference();
      case TOPIC:
        return new PosternTopic(served.value()).getReference();
      default:
        PosternConnectionFactory factory =
            (PosternConnectionFactory) PosternObjectFactory.create(provider.getReference());
        if (!served.value().isEmpty()) {
          factory.setClientID(served.value());
        }
        return factory.getReference();
    }
  }
}
