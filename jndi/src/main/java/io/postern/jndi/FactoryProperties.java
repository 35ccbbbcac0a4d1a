package io.postern.jndi;

import io.postern.jms.PosternConnectionFactory;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import javax.naming.ConfigurationException;
import javax.naming.Context;
import javax.naming.NamingException;
import org.jspecify.annotations.Nullable;

/**
 * The connection factories that properties declare, in the styles of ActiveMQ, Artemis and Qpid.
 */
final class FactoryProperties {
  static final List<String> STANDARD_NAMES =
      Arrays.asList("ConnectionFactory", "QueueConnectionFactory", "TopicConnectionFactory");

  private static final String[] URL_PREFIXES = {"connectionFactory.", "connectionfactory."};
  private static final String[] OPTION_PREFIXES = {"connection.", "property.connectionfactory."};
  private static final String DEFAULT_PREFIX = "default.connectionfactory.";
  private static final String[] BARE_SETTINGS = {
    "brokerURL", "userName", "user", "password", "clientID", "trustedPackages"
  };

  private final Environment environment;

  /** The settings of every factory, unless it has its own. */
  private final Map<String, String> shared = new LinkedHashMap<>();

  /** Each factory's own settings, by its name. */
  private final Map<String, Map<String, String>> declared = new TreeMap<>();

  FactoryProperties(Environment environment) throws NamingException {
    this.environment = environment;
    readShared();
    readNames();
    readOptions();
  }

  Map<String, PosternConnectionFactory> factories() throws NamingException {
    Map<String, PosternConnectionFactory> factories = new TreeMap<>();
    for (Map.Entry<String, Map<String, String>> entry : declared.entrySet()) {
      try {
        factories.put(entry.getKey(), factory(entry.getValue()));
      } catch (NamingException e) {
        String cause = "the connection factory '" + entry.getKey() + "': " + e.getExplanation();
        throw Faults.causedBy(new ConfigurationException(cause), e);
      }
    }
    return factories;
  }

  /** Returns a factory for the provider URL, if there is one. */
  @Nullable PosternConnectionFactory provider() throws NamingException {
    return shared.containsKey("brokerURL") ? PosternObjectFactory.factory(shared) : null;
  }

  private void readShared() throws NamingException {
    for (String setting : BARE_SETTINGS) {
      read(setting, setting, shared);
    }
    for (String key : environment.keysStartingWith(DEFAULT_PREFIX)) {
      read(key, key.substring(DEFAULT_PREFIX.length()), shared);
    }
    read(Context.PROVIDER_URL, "brokerURL", shared);
    read(Context.SECURITY_PRINCIPAL, "user", shared);
    read(Context.SECURITY_CREDENTIALS, "password", shared);
  }

  private void readNames() throws NamingException {
    if (shared.containsKey("brokerURL")) {
      for (String name : STANDARD_NAMES) {
        declare(name);
      }
    }
    for (String name : environment.text("connectionFactoryNames").split(",", -1)) {
      if (!name.trim().isEmpty()) {
        declare(name.trim());
      }
    }
    for (String prefix : URL_PREFIXES) {
      for (String key : environment.keysStartingWith(prefix)) {
        read(key, "brokerURL", declare(key.substring(prefix.length())));
      }
    }
  }

  private void readOptions() throws NamingException {
    for (String prefix : OPTION_PREFIXES) {
      for (String key : environment.keysStartingWith(prefix)) {
        readOption(key, key.substring(prefix.length()));
      }
    }
  }

  private void readOption(String key, String nameAndOption) throws NamingException {
    // Both a name and a foreign option may have dots, so the longest declared name wins.
    int last = nameAndOption.lastIndexOf('.');
    for (int dot = last; dot > 0; dot = nameAndOption.lastIndexOf('.', dot - 1)) {
      Map<String, String> own = declared.get(nameAndOption.substring(0, dot));
      if (own != null) {
        read(key, nameAndOption.substring(dot + 1), own);
        return;
      }
    }
    // Programs keep keys of their own here, such as connection.pool.size: only a near miss is ours.
    String name = nameAndOption.substring(0, Math.max(last, 0));
    String suggestion = Faults.suggestion(name, declared.keySet());
    if (!suggestion.isEmpty()) {
      throw new ConfigurationException(
          key + " is for '" + name + "', which is not a declared connection factory" + suggestion);
    }
  }

  private Map<String, String> declare(String name) {
    Map<String, String> own = declared.get(name);
    if (own == null) {
      own = new LinkedHashMap<>();
      declared.put(name, own);
    }
    return own;
  }

  /** Copies a property to a setting, unless it is missing or blank. */
  private void read(String key, String setting, Map<String, String> settings)
      throws NamingException {
    boolean secret = setting.toLowerCase(Locale.ROOT).endsWith("password");
    String value = secret ? environment.password(key) : environment.text(key);
    if (!value.isEmpty()) {
      putLast(settings, setting, value);
    }
  }

  private PosternConnectionFactory factory(Map<String, String> own) throws NamingException {
    if (!own.containsKey("brokerURL") && !shared.containsKey("brokerURL")) {
      throw new ConfigurationException(
          "it has no URL, and " + Context.PROVIDER_URL + " is not set");
    }
    Map<String, String> settings = new LinkedHashMap<>(shared);
    if (own.containsKey("brokerURL")) {
      // An option beside a URL wins over it, but a factory whose URL says who it is stays that.
      Map<String, String> options = PosternObjectFactory.options(PosternObjectFactory.factory(own));
      if (options.containsKey("user")) {
        putLast(settings, "user", options.get("user"));
        putLast(settings, "password", options.getOrDefault("password", ""));
      }
      if (options.containsKey("clientID")) {
        putLast(settings, "clientID", options.get("clientID"));
      }
    }
    for (Map.Entry<String, String> setting : own.entrySet()) {
      putLast(settings, setting.getKey(), setting.getValue());
    }
    return PosternObjectFactory.factory(settings);
  }

  /** An option has several spellings, and the last setting of it wins. */
  private static void putLast(Map<String, String> settings, String setting, String value) {
    settings.remove(setting);
    settings.put(setting, value);
  }
}
