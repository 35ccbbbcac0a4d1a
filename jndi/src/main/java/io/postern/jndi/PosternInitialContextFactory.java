package io.postern.jndi;

import java.util.Hashtable;
import javax.naming.Context;
import javax.naming.NamingException;
import javax.naming.spi.InitialContextFactory;
import org.jspecify.annotations.Nullable;

/**
 * The value of {@code java.naming.factory.initial}. Its contexts hold the names that their
 * properties bind, and behind those the names that the broker serves.
 */
public final class PosternInitialContextFactory implements InitialContextFactory {
  @Override
  public Context getInitialContext(@Nullable Hashtable<?, ?> environment) throws NamingException {
    return new NamespaceContext(new Namespace(new Environment(environment)), "");
  }
}
