package io.postern.jms;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InvalidClassException;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.lang.reflect.Proxy;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The classes that a received {@code ObjectMessage} may hold: the JDK's value and collection types,
 * and what the {@code trustedPackages} option adds.
 */
final class TrustedClasses {
  static final TrustedClasses ALL = of("*");

  /** Packages, which include those below them, and classes; or a star for everything. */
  private final String[] trusted;

  private TrustedClasses(String[] trusted) {
    this.trusted = trusted;
  }

  /** Takes the value of the option, a list with commas. */
  static TrustedClasses of(String trustedPackages) {
    String[] names = trustedPackages.split(",", -1);
    for (int i = 0; i < names.length; i++) {
      String name = names[i].trim();
      names[i] = name.endsWith(".*") ? name.substring(0, name.length() - 2) : name;
    }
    return new TrustedClasses(names);
  }

  @Nullable Object deserialize(byte[] bytes, int offset, int length)
      throws IOException, ClassNotFoundException {
    return Input.read(new ByteArrayInputStream(bytes, offset, length), this);
  }

  private boolean isAddedByOption(String className) {
    for (String name : trusted) {
      if (name.equals("*")
          || className.equals(name)
          || (!name.isEmpty()
              && (className.startsWith(name + ".") || className.startsWith(name + "$")))) {
        return true;
      }
    }
    return false;
  }

  /** Checks each class by its name, before it is loaded. */
  private static final class Input extends ObjectInputStream {
    private static final Pattern ARRAY = Pattern.compile("\\[++(?:L(.+);|[ZBCSIJFD])");

    private static final Pattern JDK_VALUE =
        Pattern.compile(
            "boolean|byte|char|short|int|long|float|double"
                + "|java\\.lang\\.(Boolean|Byte|Character|Short|Integer|Long|Float|Double|Number"
                + "|String|StringBuffer|StringBuilder|String\\$CaseInsensitiveComparator|Enum"
                + "|Object|Comparable|CharSequence)"
                + "|java\\.io\\.Serializable|java\\.net\\.URI|java\\.sql\\.(Date|Time|Timestamp)"
                + "|java\\.(math|time)\\..+|java\\.util\\.[^.]+|sun\\.util\\.calendar\\.ZoneInfo"
                + "|java\\.util\\.concurrent\\.((Concurrent|CopyOnWrite)[^.]+|TimeUnit"
                + "|atomic\\.Atomic(Boolean|Integer|Long)"
                // The serial form of ConcurrentHashMap still has the locks that it once used.
                + "|locks\\.(ReentrantLock[^.]*|Abstract(Queued|Ownable)Synchronizer))");

    private final TrustedClasses classes;
    private final ClassLoader loader;

    private Input(InputStream in, TrustedClasses classes) throws IOException {
      super(in);
      this.classes = classes;
      ClassLoader context = Thread.currentThread().getContextClassLoader();
      loader = context != null ? context : Input.class.getClassLoader();
    }

    static @Nullable Object read(InputStream bytes, TrustedClasses classes)
        throws IOException, ClassNotFoundException {
      try (Input in = new Input(bytes, classes)) {
        return in.readObject();
      }
    }

    private void check(String name) throws InvalidClassException {
      Matcher array = ARRAY.matcher(name);
      String element = array.matches() ? array.group(1) : name;
      if (element != null
          && !JDK_VALUE.matcher(element).matches()
          && !classes.isAddedByOption(element)) {
        throw new InvalidClassException(
            "class "
                + element
                + " is not trusted; to allow it, add its package to the"
                + " connection factory's trustedPackages option");
      }
    }

    @Override
    protected Class<?> resolveClass(ObjectStreamClass description)
        throws IOException, ClassNotFoundException {
      check(description.getName());
      try {
        return Class.forName(description.getName(), false, loader);
      } catch (ClassNotFoundException e) {
        // This finds the primitive types, and what only the provider's own loader can see.
        return super.resolveClass(description);
      }
    }

    @Override
    protected Class<?> resolveProxyClass(String[] names)
        throws IOException, ClassNotFoundException {
      Class<?>[] interfaces = new Class<?>[names.length];
      for (int i = 0; i < names.length; i++) {
        check(names[i]);
        interfaces[i] = Class.forName(names[i], false, loader);
      }
      return Proxy.getProxyClass(loader, interfaces);
    }
  }
}
