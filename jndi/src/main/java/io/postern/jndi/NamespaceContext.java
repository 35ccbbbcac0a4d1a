package io.postern.jndi;

import java.util.Collections;
import java.util.Hashtable;
import java.util.Map;
import javax.naming.Binding;
import javax.naming.CompositeName;
import javax.naming.Context;
import javax.naming.Name;
import javax.naming.NameClassPair;
import javax.naming.NameParser;
import javax.naming.NamingEnumeration;
import javax.naming.NamingException;
import javax.naming.OperationNotSupportedException;
import org.jspecify.annotations.Nullable;

/** A read-only view of a namespace from one of its contexts. It holds no connection. */
@SuppressWarnings(
    "BanJNDI") // The look-ups here are calls to this class, which deserializes nothing.
final class NamespaceContext implements Context {
  private final String path;
  private volatile Namespace namespace;

  NamespaceContext(Namespace namespace, String path) {
    this.namespace = namespace;
    this.path = path;
  }

  @Override
  public Object lookup(String name) throws NamingException {
    return namespace.lookup(composeName(name, path));
  }

  @Override
  public Object lookup(Name name) throws NamingException {
    return lookup(text(name));
  }

  @Override
  public Object lookupLink(String name) throws NamingException {
    return lookup(name);
  }

  @Override
  public Object lookupLink(Name name) throws NamingException {
    return lookup(name);
  }

  @Override
  public NamingEnumeration<NameClassPair> list(String name) throws NamingException {
    return listBindings(name)
        .map(entry -> new NameClassPair(entry.getName(), entry.getClassName()));
  }

  @Override
  public NamingEnumeration<NameClassPair> list(Name name) throws NamingException {
    return list(text(name));
  }

  @Override
  public Listing<Binding> listBindings(String name) throws NamingException {
    return namespace.list(composeName(name, path));
  }

  @Override
  public NamingEnumeration<Binding> listBindings(Name name) throws NamingException {
    return listBindings(text(name));
  }

  @Override
  public String composeName(String name, String prefix) {
    return prefix.isEmpty() || name.isEmpty() ? prefix + name : prefix + "/" + name;
  }

  @Override
  public Name composeName(Name name, Name prefix) throws NamingException {
    return ((Name) prefix.clone()).addAll(name);
  }

  @Override
  public String getNameInNamespace() {
    return path;
  }

  @Override
  public NameParser getNameParser(String name) {
    return CompositeName::new;
  }

  @Override
  public NameParser getNameParser(Name name) {
    return getNameParser("");
  }

  @Override
  public Hashtable<?, ?> getEnvironment() {
    return namespace.environment().toHashtable();
  }

  @Override
  public @Nullable Object addToEnvironment(String key, Object value) throws NamingException {
    Map<Object, Object> properties = namespace.environment().toHashtable();
    Object previous = properties.put(key, value);
    namespace = new Namespace(new Environment(properties));
    return previous;
  }

  @Override
  public @Nullable Object removeFromEnvironment(String key) throws NamingException {
    Map<Object, Object> properties = namespace.environment().toHashtable();
    Object previous = properties.remove(key);
    namespace = new Namespace(new Environment(properties));
    return previous;
  }

  @Override
  public void close() {}

  @Override
  public void bind(String name, Object object) throws NamingException {
    throw readOnly();
  }

  @Override
  public void bind(Name name, Object object) throws NamingException {
    throw readOnly();
  }

  @Override
  public void rebind(String name, Object object) throws NamingException {
    throw readOnly();
  }

  @Override
  public void rebind(Name name, Object object) throws NamingException {
    throw readOnly();
  }

  @Override
  public void unbind(String name) throws NamingException {
    throw readOnly();
  }

  @Override
  public void unbind(Name name) throws NamingException {
    throw readOnly();
  }

  @Override
  public void rename(String from, String to) throws NamingException {
    throw readOnly();
  }

  @Override
  public void rename(Name from, Name to) throws NamingException {
    throw readOnly();
  }

  @Override
  public Context createSubcontext(String name) throws NamingException {
    throw readOnly();
  }

  @Override
  public Context createSubcontext(Name name) throws NamingException {
    throw readOnly();
  }

  @Override
  public void destroySubcontext(String name) throws NamingException {
    throw readOnly();
  }

  @Override
  public void destroySubcontext(Name name) throws NamingException {
    throw readOnly();
  }

  private static NamingException readOnly() {
    return new OperationNotSupportedException(
        "this context is read-only: bind names in its properties or in the broker's <jndi> section");
  }

  private static String text(Name name) {
    return String.join("/", Collections.list(name.getAll()));
  }
}
