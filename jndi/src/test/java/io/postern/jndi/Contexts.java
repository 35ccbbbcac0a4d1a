package io.postern.jndi;

import io.postern.jms.PosternConnectionFactory;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NameClassPair;
import javax.naming.NamingEnumeration;
import javax.naming.NamingException;

final class Contexts {
  private Contexts() {}

  /** Opens a context on a file that was saved as UTF-8, read as the JDK reads jndi.properties. */
  static Context open(String... lines) throws Exception {
    Properties properties = new Properties();
    byte[] file = String.join("\n", lines).getBytes(StandardCharsets.UTF_8);
    properties.load(new ByteArrayInputStream(file));
    properties.put(Context.INITIAL_CONTEXT_FACTORY, PosternInitialContextFactory.class.getName());
    return new InitialContext(properties);
  }

  static PosternConnectionFactory factory(Context context, String name) throws NamingException {
    return (PosternConnectionFactory) context.lookup(name);
  }

  static Map<String, String> classNames(Context context, String name) throws NamingException {
    Map<String, String> classNames = new TreeMap<>();
    for (NamingEnumeration<NameClassPair> all = context.list(name); all.hasMore(); ) {
      NameClassPair pair = all.next();
      classNames.put(pair.getName(), pair.getClassName());
    }
    return classNames;
  }
}
