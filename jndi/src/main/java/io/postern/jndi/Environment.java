package io.postern.jndi;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Hashtable;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import javax.naming.ConfigurationException;
import javax.naming.NamingException;
import org.jspecify.annotations.Nullable;

/**
 * A context's properties, without what an editor adds to a file unseen.
 *
 * <p>The JDK has read {@code jndi.properties} before a provider is called: as ISO-8859-1, and
 * keeping the spaces at the end of a line.
 */
final class Environment {
  private static final String[] BYTE_ORDER_MARKS = {"\uFEFF", "\u00EF\u00BB\u00BF"};
  private static final Pattern MISREAD_UTF8 =
      Pattern.compile(
          "[\\xC2-\\xDF][\\x80-\\xBF]|[\\xE0-\\xEF][\\x80-\\xBF]{2}|[\\xF0-\\xF4][\\x80-\\xBF]{3}");

  private final Map<Object, Object> given = new HashMap<>();
  private final SortedMap<String, Object> properties = new TreeMap<>();

  Environment(@Nullable Map<?, ?> environment) {
    if (environment != null) {
      given.putAll(environment);
    }
    for (Map.Entry<Object, Object> entry : given.entrySet()) {
      String key = entry.getKey().toString();
      String clean = withoutByteOrderMark(key);
      // The program's own value wins over the file's, as it would have without the mark.
      if (clean.equals(key) || !given.containsKey(clean)) {
        properties.put(clean, entry.getValue());
      }
    }
  }

  /** Returns a copy of the properties as they were given. */
  @SuppressWarnings("JdkObsolete") // The type is JNDI's choice.
  Hashtable<Object, Object> toHashtable() {
    return new Hashtable<>(given);
  }

  Set<String> keys() {
    return properties.keySet();
  }

  Set<String> keysStartingWith(String prefix) {
    return properties.subMap(prefix, prefix + Character.MAX_VALUE).keySet();
  }

  /** Returns a value without the spaces around it, which is empty if the key is not set. */
  String text(String key) throws NamingException {
    return exactly(key).trim();
  }

  /** Returns a password. A space may be part of one, so it is neither cut off nor let through. */
  String password(String key) throws NamingException {
    Object value = properties.get(key);
    if (value instanceof char[]) {
      return new String((char[]) value);
    }
    if (value instanceof byte[]) {
      return new String((byte[]) value, StandardCharsets.UTF_8);
    }
    String password = exactly(key);
    if (password.endsWith(" ") || password.endsWith("\t")) {
      throw new ConfigurationException(
          key
              + " ends with white space. Remove it or, if it is part of the password, put the"
              + " password in the URL with %20 for a space");
    }
    return password;
  }

  private String exactly(String key) throws NamingException {
    String value = properties.getOrDefault(key, "").toString();
    if (MISREAD_UTF8.matcher(key + "=" + value).find()) {
      throw new ConfigurationException(
          key
              + " seems to be saved as UTF-8, but Java reads jndi.properties as ISO-8859-1."
              + " Write each character outside ASCII as an escape, such as \\u00e9");
    }
    return value;
  }

  private static String withoutByteOrderMark(String key) {
    for (String mark : BYTE_ORDER_MARKS) {
      if (key.startsWith(mark)) {
        return key.substring(mark.length());
      }
    }
    return key;
  }
}
