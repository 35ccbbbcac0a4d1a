package io.postern.jndi;

import static io.postern.jndi.Contexts.factory;
import static io.postern.jndi.Contexts.open;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.postern.jms.PosternQueue;
import io.postern.jms.PosternTopic;
import javax.naming.ConfigurationException;
import javax.naming.Context;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PropertiesTest {
  private static final String PROVIDER = "java.naming.provider.url = memory:provider";

  @ParameterizedTest
  @ValueSource(strings = {"ConnectionFactory", "QueueConnectionFactory", "TopicConnectionFactory"})
  void theStandardFactoriesAreAlwaysOnTheProviderUrl(String name) throws Exception {
    Context context = open(PROVIDER, "connectionFactoryNames = other");
    assertThat(factory(context, name).getBrokerURL()).isEqualTo("memory:provider");
  }

  @Test
  void activeMqStyle() throws Exception {
    Context context =
        open(
            PROVIDER,
            "connectionFactoryNames = plain, jms.audit ,",
            "connection.jms.audit.clientID = audit",
            "connection.jms.audit.brokerURL = memory:audit",
            "connection.ConnectionFactory.jms.useCompression = true",
            "userName = app",
            "password = secret");
    assertThat(factory(context, "plain").options())
        .containsEntry("user", "app")
        .containsEntry("password", "secret")
        .doesNotContainKey("clientID");
    assertThat(factory(context, "jms.audit").getBrokerURL()).isEqualTo("memory:audit");
    assertThat(factory(context, "jms.audit").getClientID()).isEqualTo("audit");
    assertThat(factory(context, "ConnectionFactory").isCompress()).isTrue();
  }

  @Test
  void artemisStyleNeedsNoProviderUrl() throws Exception {
    Context context =
        open(
            "connectionFactory.ConnectionFactory = memory:artemis?clientID=a",
            "queue.queues/Orders = orders.new",
            "topic.topics/Prices = prices");
    assertThat(factory(context, "ConnectionFactory").getClientID()).isEqualTo("a");
    assertThat(context.lookup("queues/Orders")).isEqualTo(new PosternQueue("orders.new"));
    assertThat(context.lookup("topics/Prices")).isEqualTo(new PosternTopic("prices"));
  }

  @Test
  void qpidStyle() throws Exception {
    Context context =
        open(
            "connectionfactory.one = memory:one?jms.clientID=one",
            "connectionfactory.two = memory:two",
            "default.connectionfactory.callTimeout = 11",
            "property.connectionfactory.two.callTimeout = 22");
    assertThat(factory(context, "one").options())
        .containsEntry("clientID", "one")
        .containsEntry("callTimeout", "11");
    assertThat(factory(context, "two").getCallTimeout()).isEqualTo(22);
  }

  @Test
  void theContextsLoginServesEachFactoryThatHasNoUserOfItsOwn() throws Exception {
    Context context =
        open(
            PROVIDER,
            "java.naming.security.principal = app",
            "java.naming.security.credentials = secret",
            "connectionFactory.plain = memory:other",
            "connectionFactory.own = memory:other?user=audit");
    for (String name : new String[] {"ConnectionFactory", "plain"}) {
      assertThat(factory(context, name).options())
          .containsEntry("user", "app")
          .containsEntry("password", "secret");
    }
    assertThat(factory(context, "own").options())
        .containsEntry("user", "audit")
        .doesNotContainKey("password");
  }

  @Test
  void changesToTheEnvironmentTakeEffect() throws Exception {
    Context context = open(PROVIDER);
    context.addToEnvironment(Context.SECURITY_CREDENTIALS, "ends in a space ".toCharArray());
    assertThat(factory(context, "ConnectionFactory").getPassword()).isEqualTo("ends in a space ");
    context.removeFromEnvironment(Context.SECURITY_CREDENTIALS);
    assertThat(factory(context, "ConnectionFactory").getPassword()).isNull();
  }

  @Test
  void theProgramsOwnKeysAreLeftAlone() throws Exception {
    Context context = open(PROVIDER, "connection.pool.size = 4", "connection.ttl = 1", "title = é");
    assertThat(factory(context, "ConnectionFactory").getBrokerURL()).isEqualTo("memory:provider");
  }

  @Test
  void aByteOrderMarkCrlfAndTrailingSpacesChangeNothing() throws Exception {
    Context context = open("\uFEFF" + PROVIDER + " \r", "\r", "queue.Orders = orders \t\r", "");
    assertThat(factory(context, "ConnectionFactory").getBrokerURL()).isEqualTo("memory:provider");
    assertThat(context.lookup("Orders")).isEqualTo(new PosternQueue("orders"));
  }

  @Test
  void escapesGiveAnyName() throws Exception {
    assertThat(open("queue.Gr\\u00f6\\u00dfe = \\u8ba2\\u5355").lookup("Größe"))
        .isEqualTo(new PosternQueue("订单"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          queue.Orders = größe                        | queue.Orders seems to be saved as UTF-8
          topic.订单 = orders                          | seems to be saved as UTF-8
          java.naming.security.credentials = hunter2é | credentials seems to be saved as UTF-8
          "password = hunter2 "                       | password ends with white space
          queue.Orders =                              | queue.Orders names no destination
          queue.Orders = ${name}                      | does not expand
          queue. = orders                             | has no JNDI name
          queue.ConnectionFactory = orders            | 'ConnectionFactory' is bound twice
          connectionFactory.a = memory:a?clientDI=x   | factory 'a': unknown option 'clientDI'; did you mean 'clientID'?
          connectionFactory.a = tcp://u:hunter2@host  | credentials are options
          connection.ConnectionFactory.usr = x        | did you mean 'user'?
          connection.ConectionFactory.user = x        | did you mean 'ConnectionFactory'?
          """)
  void aWrongLineIsRefusedWithItsCause(String line, String cause) {
    assertThatThrownBy(() -> open(PROVIDER, line))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aFactoryWithNoUrlIsRefused() {
    assertThatThrownBy(() -> open("connectionFactoryNames = a"))
        .hasMessageContaining("'a': it has no URL, and java.naming.provider.url is not set");
  }
}
