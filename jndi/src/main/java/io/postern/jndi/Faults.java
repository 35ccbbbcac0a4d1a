package io.postern.jndi;

import io.postern.jms.NativeLibrary;
import jakarta.jms.JMSException;
import java.util.Collection;
import javax.naming.ConfigurationException;
import javax.naming.NamingException;

/** The parts that this package's exceptions share. */
final class Faults {
  private Faults() {}

  static NamingException causedBy(NamingException fault, Exception cause) {
    fault.setRootCause(cause);
    return fault;
  }

  /** Returns the end of a message about an unknown name, which is empty if no name is close. */
  static String suggestion(String name, Collection<String> known) throws NamingException {
    try {
      String meant = NativeLibrary.nearest(name, known);
      return meant == null ? "" : "; did you mean '" + meant + "'?";
    } catch (JMSException e) {
      throw causedBy(new ConfigurationException(e.getMessage()), e);
    }
  }
}
