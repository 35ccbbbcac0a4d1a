package io.postern.jndi;

import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.naming.NamingEnumeration;
import javax.naming.NamingException;
import org.jspecify.annotations.Nullable;

/** The entries of a context. As JNDI asks, a fault that cut them short is thrown after the last. */
final class Listing<T> implements NamingEnumeration<T> {
  private final List<T> entries;
  private final Iterator<T> rest;
  private final @Nullable NamingException unfinished;

  Listing(List<T> entries, @Nullable NamingException unfinished) {
    this.entries = entries;
    this.rest = entries.iterator();
    this.unfinished = unfinished;
  }

  <R> Listing<R> map(Function<T, R> mapping) {
    return new Listing<>(entries.stream().map(mapping).collect(Collectors.toList()), unfinished);
  }

  @Override
  public boolean hasMore() throws NamingException {
    if (!rest.hasNext() && unfinished != null) {
      throw unfinished;
    }
    return rest.hasNext();
  }

  @Override
  public T next() {
    return rest.next();
  }

  @Override
  public boolean hasMoreElements() {
    return rest.hasNext();
  }

  @Override
  public T nextElement() {
    return rest.next();
  }

  @Override
  public void close() {}
}
