package io.postern.jndi;

import io.postern.jms.PosternConnectionFactory;
import io.postern.jms.PosternQueue;
import io.postern.jms.PosternTopic;
import jakarta.jms.JMSException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Hashtable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.naming.ConfigurationException;
import javax.naming.Context;
import javax.naming.Name;
import javax.naming.NamingException;
import javax.naming.RefAddr;
import javax.naming.Reference;
import javax.naming.spi.ObjectFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes a connection factory, queue or topic from a {@link Reference}: its own, or the one that a
 * container builds from a resource entry, whose type is a Postern class or a JMS interface.
 */
public final class PosternObjectFactory implements ObjectFactory {
  /** What Tomcat adds to a reference for its own use. */
  private static final List<String> CONTAINER_ADDRESSES =
      Arrays.asList("auth", "description", "factory", "scope", "singleton");

  @Override
  public @Nullable Object getObjectInstance(
      @Nullable Object object,
      @Nullable Name name,
      @Nullable Context context,
      @Nullable Hashtable<?, ?> environment)
      throws NamingException {
    // Null lets JNDI try its other factories.
    return object instanceof Reference && isOurs((Reference) object)
        ? create((Reference) object)
        : null;
  }

  static Object create(Reference reference) throws NamingException {
    String type = reference.getClassName();
    Map<String, String> settings = settings(reference);
    switch (type) {
      case "io.postern.jms.PosternConnectionFactory":
      case "jakarta.jms.ConnectionFactory":
      case "jakarta.jms.QueueConnectionFactory":
      case "jakarta.jms.TopicConnectionFactory":
        return factory(settings);
      case "io.postern.jms.PosternQueue":
      case "jakarta.jms.Queue":
        return new PosternQueue(physicalName(settings));
      case "io.postern.jms.PosternTopic":
      case "jakarta.jms.Topic":
        return new PosternTopic(physicalName(settings));
      default:
        throw new ConfigurationException(
            "Postern cannot make a "
                + type
                + ": the type must be jakarta.jms.ConnectionFactory, Queue or Topic");
    }
  }

  /** Makes a factory from {@code brokerURL} and options, and checks them. */
  static PosternConnectionFactory factory(Map<String, String> settings) throws NamingException {
    String url = settings.get("brokerURL");
    if (url == null) {
      throw new ConfigurationException("brokerURL is not among the settings " + settings.keySet());
    }
    PosternConnectionFactory factory = new PosternConnectionFactory(url);
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      if (!setting.getKey().equals("brokerURL")) {
        factory.setOption(setting.getKey(), setting.getValue());
      }
    }
    options(factory);
    return factory;
  }

  static Map<String, String> options(PosternConnectionFactory factory) throws NamingException {
    try {
      return factory.options();
    } catch (JMSException e) {
      throw Faults.causedBy(new ConfigurationException(e.getMessage()), e);
    }
  }

  private static boolean isOurs(Reference reference) {
    String factory = PosternObjectFactory.class.getName();
    RefAddr named = reference.get("factory");
    return factory.equals(reference.getFactoryClassName())
        || (named != null && factory.equals(named.getContent()))
        || reference.getClassName().startsWith("io.postern.");
  }

  private static Map<String, String> settings(Reference reference) {
    Map<String, String> settings = new LinkedHashMap<>();
    for (RefAddr address : Collections.list(reference.getAll())) {
      if (address.getContent() != null && !CONTAINER_ADDRESSES.contains(address.getType())) {
        settings.put(address.getType(), address.getContent().toString());
      }
    }
    return settings;
  }

  private static String physicalName(Map<String, String> settings) throws NamingException {
    String name = settings.remove("physicalName");
    if (!settings.isEmpty()) {
      throw new ConfigurationException(
          "a destination has only the setting physicalName, not " + settings.keySet());
    }
    if (name == null || name.isEmpty()) {
      throw new ConfigurationException("physicalName is not set");
    }
    return name;
  }
}
