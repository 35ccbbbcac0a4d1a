package io.postern.jms;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueConnectionFactory;
import jakarta.jms.Session;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicConnectionFactory;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import javax.naming.Reference;
import javax.naming.Referenceable;
import javax.naming.StringRefAddr;
import org.jspecify.annotations.Nullable;

/**
 * Makes connections to the broker that a URL names.
 *
 * <p>An option that is set here wins over the same option in the URL. Setters may come in any
 * order, so they check nothing: {@link #options} and each new connection do. A getter gives the
 * value in force, and throws {@link IllegalStateException} if the settings are wrong.
 */
public class PosternConnectionFactory
    implements ConnectionFactory,
        QueueConnectionFactory,
        TopicConnectionFactory,
        Referenceable,
        Serializable {
  private static final long serialVersionUID = 1L;

  /** In the order they were set, as an option has several spellings and the last one wins. */
  private volatile Map<String, String> overrides = new LinkedHashMap<>();

  private volatile String brokerURL;

  /** Makes a factory for the address that {@code postern serve} listens on by default. */
  public PosternConnectionFactory() {
    this("tcp://127.0.0.1:7670");
  }

  public PosternConnectionFactory(String brokerURL) {
    this.brokerURL = Objects.requireNonNull(brokerURL, "brokerURL");
  }

  @Override
  public Connection createConnection() throws JMSException {
    return open(null, null);
  }

  @Override
  public Connection createConnection(@Nullable String user, @Nullable String password)
      throws JMSException {
    return open(user, password);
  }

  @Override
  public QueueConnection createQueueConnection() throws JMSException {
    return open(null, null).restrictToQueues();
  }

  @Override
  public QueueConnection createQueueConnection(@Nullable String user, @Nullable String password)
      throws JMSException {
    return open(user, password).restrictToQueues();
  }

  @Override
  public TopicConnection createTopicConnection() throws JMSException {
    return open(null, null);
  }

  @Override
  public TopicConnection createTopicConnection(@Nullable String user, @Nullable String password)
      throws JMSException {
    return open(user, password);
  }

  @Override
  public JMSContext createContext() {
    return createContext(null, null);
  }

  @Override
  public JMSContext createContext(int sessionMode) {
    return createContext(null, null, sessionMode);
  }

  @Override
  public JMSContext createContext(@Nullable String user, @Nullable String password) {
    return createContext(user, password, Session.AUTO_ACKNOWLEDGE);
  }

  @Override
  public JMSContext createContext(
      @Nullable String user, @Nullable String password, int sessionMode) {
    return Contexts.open(this, user, password, sessionMode);
  }

  /** Asks the broker for the JNDI names of its configuration. */
  public List<ServedName> servedNames() throws JMSException {
    // The application's own connection may hold the client id.
    PosternConnection connection = PosternConnection.open(brokerURL, overridesAnd("clientID", ""));
    try {
      return connection.directory();
    } finally {
      connection.close();
    }
  }

  /** Checks the URL and the options, and returns each option that has a value or a default. */
  public Map<String, String> options() throws JMSException {
    NativeLibrary.load();
    try {
      String[] pairs = Native.options(brokerURL, overridesAnd());
      Map<String, String> options = new TreeMap<>();
      for (int i = 0; i < pairs.length; i += 2) {
        options.put(pairs[i], pairs[i + 1]);
      }
      return options;
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  /** Sets an option by the name and the text that it has in a URL. Null leaves it to the URL. */
  public synchronized void setOption(String name, @Nullable String value) {
    Map<String, String> changed = new LinkedHashMap<>(overrides);
    changed.remove(Objects.requireNonNull(name, "name"));
    if (value != null) {
      changed.put(name, value);
    }
    overrides = changed;
  }

  public String getBrokerURL() {
    return brokerURL;
  }

  public void setBrokerURL(String brokerURL) {
    this.brokerURL = Objects.requireNonNull(brokerURL, "brokerURL");
  }

  public @Nullable String getSpace() {
    return option("space");
  }

  public void setSpace(@Nullable String space) {
    setOption("space", space);
  }

  public @Nullable String getConfig() {
    return option("config");
  }

  /** Names the configuration file of an embedded broker. */
  public void setConfig(@Nullable String file) {
    setOption("config", file);
  }

  public @Nullable String getUser() {
    return option("user");
  }

  /** Names the user of connections that are made without one. */
  public void setUser(@Nullable String user) {
    setOption("user", user);
  }

  public @Nullable String getUserName() {
    return getUser();
  }

  /** The same as {@link #setUser}, as ActiveMQ's bean definitions spell it. */
  public void setUserName(@Nullable String user) {
    setUser(user);
  }

  public @Nullable String getPassword() {
    return option("password");
  }

  public void setPassword(@Nullable String password) {
    setOption("password", password);
  }

  public @Nullable String getClientID() {
    return option("clientID");
  }

  public void setClientID(@Nullable String clientID) {
    setOption("clientID", clientID);
  }

  public @Nullable String getTrustedPackages() {
    return option("trustedPackages");
  }

  /** Names, with commas between them, the packages that an ObjectMessage may deserialize. */
  public void setTrustedPackages(@Nullable String packages) {
    setOption("trustedPackages", packages);
  }

  public boolean isCompress() {
    return Boolean.parseBoolean(option("compress"));
  }

  public void setCompress(boolean compress) {
    setOption("compress", Boolean.toString(compress));
  }

  public boolean isUseCompression() {
    return isCompress();
  }

  /** The same as {@link #setCompress}, as ActiveMQ's bean definitions spell it. */
  public void setUseCompression(boolean compress) {
    setCompress(compress);
  }

  public boolean isBusyPoll() {
    return Boolean.parseBoolean(option("busyPoll"));
  }

  public void setBusyPoll(boolean busyPoll) {
    setOption("busyPoll", Boolean.toString(busyPoll));
  }

  public long getPrefetchBytes() {
    return number("prefetchBytes");
  }

  public void setPrefetchBytes(long bytes) {
    setOption("prefetchBytes", Long.toString(bytes));
  }

  public long getCallTimeout() {
    return number("callTimeout");
  }

  public void setCallTimeout(long timeoutMs) {
    setOption("callTimeout", Long.toString(timeoutMs));
  }

  public long getConnectTimeout() {
    return number("connectTimeout");
  }

  public void setConnectTimeout(long timeoutMs) {
    setOption("connectTimeout", Long.toString(timeoutMs));
  }

  @Override
  public Reference getReference() {
    Reference reference =
        new Reference(getClass().getName(), "io.postern.jndi.PosternObjectFactory", null);
    reference.add(new UnprintedAddress("brokerURL", brokerURL));
    for (Map.Entry<String, String> option : overrides.entrySet()) {
      reference.add(new UnprintedAddress(option.getKey(), option.getValue()));
    }
    return reference;
  }

  /** Shows the broker's address alone: a password could be anywhere else, even in a wrong URL. */
  @Override
  public String toString() {
    String url = brokerURL;
    String address = url.split(url.contains("@") ? ":" : "[?;&=]", 2)[0];
    return getClass().getSimpleName() + "[" + address + (address.equals(url) ? "]" : "...]");
  }

  private PosternConnection open(@Nullable String user, @Nullable String password)
      throws JMSException {
    if (user == null && password == null) {
      return PosternConnection.open(brokerURL, overridesAnd());
    }
    // Both are replaced, or a caller who gave one would borrow the other from the factory.
    return PosternConnection.open(
        brokerURL,
        overridesAnd(
            "user", Objects.toString(user, ""), "password", Objects.toString(password, "")));
  }

  private @Nullable String option(String name) {
    try {
      return options().get(name);
    } catch (JMSException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  private long number(String name) {
    return Long.parseLong(Objects.requireNonNull(option(name)));
  }

  /** Returns names and values, alternating. */
  private String[] overridesAnd(String... last) {
    List<String> pairs = new ArrayList<>();
    for (Map.Entry<String, String> option : overrides.entrySet()) {
      Collections.addAll(pairs, option.getKey(), option.getValue());
    }
    Collections.addAll(pairs, last);
    return pairs.toArray(new String[0]);
  }

  /** Apart from the factory, because verifying this code loads classes that JMS 1.1 lacks. */
  private static final class Contexts {
    private Contexts() {}

    static JMSContext open(
        PosternConnectionFactory factory,
        @Nullable String user,
        @Nullable String password,
        int sessionMode) {
      try {
        return new PosternContext(factory.open(user, password), sessionMode);
      } catch (JMSException e) {
        throw Errors.unchecked(e);
      }
    }
  }

  /** Naming services log the references that they hold, and these may hold a password. */
  private static final class UnprintedAddress extends StringRefAddr {
    private static final long serialVersionUID = 1L;

    UnprintedAddress(String type, String content) {
      super(type, content);
    }

    @Override
    public String toString() {
      return "Type: " + getType() + "\n";
    }
  }
}
