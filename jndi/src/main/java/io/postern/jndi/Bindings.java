package io.postern.jndi;

import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import javax.naming.ConfigurationException;
import javax.naming.NamingException;
import javax.naming.Reference;
import org.jspecify.annotations.Nullable;

/**
 * References by their full names. A subcontext is only the start that some names share.
 *
 * <p>Factories and destinations have setters, so each look-up makes its own from the reference.
 */
final class Bindings {
  private final SortedMap<String, Reference> references = new TreeMap<>();

  /** Returns a name without empty parts, so that {@code /jms/Orders} is {@code jms/Orders}. */
  static String normal(String name) {
    StringJoiner parts = new StringJoiner("/");
    for (String part : name.split("/", -1)) {
      if (!part.isEmpty()) {
        parts.add(part);
      }
    }
    return parts.toString();
  }

  void bind(String name, Reference reference) throws NamingException {
    String normal = normal(name);
    if (normal.isEmpty()) {
      throw new ConfigurationException("a " + reference.getClassName() + " has no JNDI name");
    }
    if (references.put(normal, reference) != null) {
      throw new ConfigurationException("the name '" + normal + "' is bound twice");
    }
  }

  @Nullable Reference get(String name) {
    return references.get(name);
  }

  /** Tells whether the name is that of an object or of a subcontext. */
  boolean has(String name) {
    return references.containsKey(name) || !below(name).isEmpty();
  }

  Set<String> names() {
    return references.keySet();
  }

  /** Adds the name of each object and subcontext that is directly in a context. */
  void addChildren(String context, Set<String> children) {
    int start = context.isEmpty() ? 0 : context.length() + 1;
    for (String name : below(context).keySet()) {
      children.add(name.substring(start).split("/", 2)[0]);
    }
  }

  private Map<String, Reference> below(String context) {
    // '0' is the character after '/'.
    return context.isEmpty() ? references : references.subMap(context + '/', context + '0');
  }
}
