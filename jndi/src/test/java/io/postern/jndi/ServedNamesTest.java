package io.postern.jndi;

import static io.postern.jndi.Contexts.classNames;
import static io.postern.jndi.Contexts.factory;
import static io.postern.jndi.Contexts.open;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.postern.jms.PosternQueue;
import io.postern.jms.PosternTopic;
import jakarta.jms.Connection;
import jakarta.jms.JMSSecurityException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.naming.AuthenticationException;
import javax.naming.Context;
import javax.naming.NameNotFoundException;
import javax.naming.ServiceUnavailableException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServedNamesTest {
  @TempDir Path folder;

  @Test
  void theBrokerServesWhatThePropertiesDoNotBind() throws Exception {
    Context context = open(provider(""), "queue.jms/Orders = from.properties");
    assertThat(context.lookup("jms/Orders")).isEqualTo(new PosternQueue("from.properties"));
    assertThat(context.lookup("jms/Refunds")).isEqualTo(new PosternQueue("refunds"));
    assertThat(((Context) context.lookup("market")).lookup("Prices"))
        .isEqualTo(new PosternTopic("prices"));
    try (Connection connection = factory(context, "jms/Factory").createConnection()) {
      assertThat(connection.getClientID()).isEqualTo("branch-7");
    }
    assertThat(factory(context, "jms/Plain").getClientID()).isNull();
  }

  @Test
  void aListHoldsTheNamesOfBoth() throws Exception {
    Context context = open(provider(""), "queue.jms/Orders = a", "queue.jms/Local = b");
    assertThat(classNames(context, "jms"))
        .containsOnlyKeys("Factory", "Local", "Orders", "Plain", "Refunds");
  }

  @Test
  void aMissingNameSuggestsAServedOne() throws Exception {
    Context context = open(provider(""));
    assertThatThrownBy(() -> context.lookup("jms/Refund"))
        .isInstanceOf(NameNotFoundException.class)
        .hasMessageContaining("did you mean 'jms/Refunds'?");
  }

  @Test
  void askingTheBrokerDoesNotClaimTheClientId() throws Exception {
    Context context = open(provider("") + "&clientID=app");
    try (Connection connection = factory(context, "ConnectionFactory").createConnection()) {
      assertThat(connection.getClientID()).isEqualTo("app");
      assertThat(context.lookup("jms/Refunds")).isEqualTo(new PosternQueue("refunds"));
    }
  }

  @Test
  void theContextsLoginOpensTheBrokersNamesAndFactories() throws Exception {
    Context context =
        open(
            provider("<user name='app' password-hash='" + hash("secret") + "'/>"),
            "java.naming.security.principal = app",
            "java.naming.security.credentials = wrong");
    assertThatThrownBy(() -> context.lookup("jms/Plain"))
        .isInstanceOf(AuthenticationException.class);

    context.addToEnvironment(Context.SECURITY_CREDENTIALS, "secret");
    factory(context, "jms/Plain").createConnection().close();
    assertThatThrownBy(() -> factory(context, "jms/Plain").createConnection("app", null))
        .as("a caller's own login borrows no password")
        .isInstanceOf(JMSSecurityException.class);
  }

  @Test
  void aBrokerThatIsDownCostsOnlyItsOwnNames() throws Exception {
    // A port that is bound but not listening refuses connections, and nobody else can take it.
    try (Socket reserved = new Socket()) {
      reserved.bind(new InetSocketAddress("127.0.0.1", 0));
      String address = "127.0.0.1:" + reserved.getLocalPort();
      Context context = open("java.naming.provider.url = tcp://" + address, "queue.jms/Orders = a");

      assertThat(((Context) context.lookup("jms")).lookup("Orders"))
          .isEqualTo(new PosternQueue("a"));
      assertThatThrownBy(() -> context.lookup("jms/Order"))
          .isInstanceOf(ServiceUnavailableException.class)
          .hasMessageContainingAll(address, "did you mean 'jms/Orders'?");
      var listing = context.list("jms");
      assertThat(listing.next().getName()).isEqualTo("Orders");
      assertThatThrownBy(listing::hasMore).isInstanceOf(ServiceUnavailableException.class);
    }
  }

  private String provider(String users) throws Exception {
    String config =
        """
        <postern>
          %s
          <space name="default">
            <jndi>
              <factory name="jms/Factory" client-id="branch-7"/>
              <factory name="jms/Plain"/>
              <queue name="jms/Orders" destination="from.broker"/>
              <queue name="jms/Refunds" destination="refunds"/>
              <topic name="market/Prices" destination="prices"/>
            </jndi>
          </space>
        </postern>
        """;
    Path file = Files.writeString(folder.resolve("postern.xml"), config.formatted(users));
    return "java.naming.provider.url = memory:" + folder.getFileName() + "?config=" + file;
  }

  private static String hash(String password) throws Exception {
    Process postern =
        new ProcessBuilder(System.getProperty("postern.binary"), "hash-password").start();
    try (var input = postern.outputWriter()) {
      input.write(password + "\n");
    }
    return postern.inputReader().readLine();
  }
}
