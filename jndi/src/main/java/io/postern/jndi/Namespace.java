package io.postern.jndi;

import io.postern.jms.PosternConnectionFactory;
import io.postern.jms.PosternQueue;
import io.postern.jms.PosternTopic;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import javax.naming.AuthenticationException;
import javax.naming.Binding;
import javax.naming.ConfigurationException;
import javax.naming.Context;
import javax.naming.NameNotFoundException;
import javax.naming.NamingException;
import javax.naming.NotContextException;
import javax.naming.OperationNotSupportedException;
import javax.naming.Reference;
import javax.naming.ServiceUnavailableException;

/** Resolves full names: first by the properties, then as dynamic names, then by the broker. */
final class Namespace {
  private static final String QUEUE_PREFIX = "queue.";
  private static final String TOPIC_PREFIX = "topic.";
  private static final String DYNAMIC_QUEUES = "dynamicQueues";
  private static final String DYNAMIC_TOPICS = "dynamicTopics";
  private static final List<String> DYNAMIC_CONTEXTS =
      Arrays.asList(DYNAMIC_QUEUES, DYNAMIC_TOPICS);
  private static final String XA_FACTORY = "XAConnectionFactory";

  private final Environment environment;
  private final Bindings declared = new Bindings();
  private final ServedBindings served;

  Namespace(Environment environment) throws NamingException {
    this.environment = environment;
    FactoryProperties properties = new FactoryProperties(environment);
    for (Map.Entry<String, PosternConnectionFactory> entry : properties.factories().entrySet()) {
      // A factory without XA must not pass for one that has it.
      if (!entry.getKey().equals(XA_FACTORY)) {
        declared.bind(entry.getKey(), entry.getValue().getReference());
      }
    }
    for (String key : environment.keysStartingWith(QUEUE_PREFIX)) {
      Reference queue = new PosternQueue(physicalName(key)).getReference();
      declared.bind(key.substring(QUEUE_PREFIX.length()), queue);
    }
    for (String key : environment.keysStartingWith(TOPIC_PREFIX)) {
      Reference topic = new PosternTopic(physicalName(key)).getReference();
      declared.bind(key.substring(TOPIC_PREFIX.length()), topic);
    }
    served = new ServedBindings(properties.provider());
  }

  Environment environment() {
    return environment;
  }

  Object lookup(String fullName) throws NamingException {
    String name = Bindings.normal(fullName);
    if (declared.has(name)) {
      return resolve(name, declared);
    }
    if (name.isEmpty() || DYNAMIC_CONTEXTS.contains(name)) {
      return new NamespaceContext(this, name);
    }
    if (name.startsWith(DYNAMIC_QUEUES + "/")) {
      return new PosternQueue(after(DYNAMIC_QUEUES, fullName));
    }
    if (name.startsWith(DYNAMIC_TOPICS + "/")) {
      return new PosternTopic(after(DYNAMIC_TOPICS, fullName));
    }
    if (name.equals(XA_FACTORY)) {
      throw new OperationNotSupportedException(
          "this version of Postern has no XA transactions, and so no " + XA_FACTORY);
    }
    return lookupServed(name);
  }

  Listing<Binding> list(String fullName) throws NamingException {
    String context = Bindings.normal(fullName);
    if (!(lookup(fullName) instanceof Context)) {
      throw new NotContextException("'" + context + "' is not a context");
    }
    Set<String> children = new TreeSet<>();
    declared.addChildren(context, children);
    if (context.isEmpty()) {
      children.addAll(DYNAMIC_CONTEXTS);
    }
    NamingException unfinished = null;
    try {
      if (!DYNAMIC_CONTEXTS.contains(context)) {
        served.fetch().addChildren(context, children);
      }
    } catch (JMSException e) {
      unfinished = brokerFault(e, "the list lacks the broker's names");
    }
    List<Binding> bindings = new ArrayList<>();
    for (String child : children) {
      bindings.add(new Binding(child, lookup(context + "/" + child)));
    }
    return new Listing<>(bindings, unfinished);
  }

  private Object lookupServed(String name) throws NamingException {
    Bindings bindings = served.latest();
    if (!bindings.has(name)) {
      try {
        bindings = served.fetch();
      } catch (JMSException e) {
        throw brokerFault(e, "the properties do not bind '" + name + "'" + hint(name));
      }
    }
    if (!bindings.has(name)) {
      throw new NameNotFoundException("'" + name + "' is not bound" + hint(name));
    }
    return resolve(name, bindings);
  }

  private Object resolve(String name, Bindings bindings) throws NamingException {
    Reference reference = bindings.get(name);
    return reference == null
        ? new NamespaceContext(this, name)
        : PosternObjectFactory.create(reference);
  }

  /** Guesses why a name is missing. */
  private String hint(String name) throws NamingException {
    if (FactoryProperties.STANDARD_NAMES.contains(name)) {
      return ", because " + Context.PROVIDER_URL + " is not set";
    }
    List<String> keys =
        Arrays.asList(QUEUE_PREFIX + name, TOPIC_PREFIX + name, "connectionFactory." + name);
    for (String key : environment.keys()) {
      if (key.equals(key.substring(0, key.indexOf('.') + 1) + name)) {
        return ": the property '" + key + "' binds nothing" + Faults.suggestion(key, keys);
      }
    }
    Set<String> known = new TreeSet<>(declared.names());
    known.addAll(served.latest().names());
    if (name.startsWith("dynamic") && name.contains("/")) {
      for (String context : DYNAMIC_CONTEXTS) {
        known.add(context + name.substring(name.indexOf('/')));
      }
    }
    return Faults.suggestion(name, known);
  }

  private String physicalName(String key) throws NamingException {
    String name = environment.text(key);
    if (name.isEmpty()) {
      throw new ConfigurationException(key + " names no destination");
    }
    if (name.contains("${")) {
      throw new ConfigurationException(key + " has a ${variable}, which Postern does not expand");
    }
    return name;
  }

  private static NamingException brokerFault(JMSException cause, String effect) {
    String text = "cannot ask the broker (" + cause.getMessage() + "), and " + effect;
    return Faults.causedBy(
        cause instanceof JMSSecurityException
            ? new AuthenticationException(text)
            : new ServiceUnavailableException(text),
        cause);
  }

  /** Returns the rest of a name as it was written: slashes in it belong to the destination. */
  private static String after(String context, String fullName) {
    return fullName.substring(fullName.indexOf(context) + context.length() + 1);
  }
}
