package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Waiting.awaitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.postern.jms.PosternConnectionFactory;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import org.junit.jupiter.api.Test;

class SharedFolderTest extends FaultCase {
  private static final String IN_USE = "in use by another broker";

  SharedFolderTest() {
    broker = new Broker(false);
  }

  @Test
  void aSecondClassLoaderIsRefusedUntilTheFirstLetsGo() throws Exception {
    ConnectionFactory second =
        (ConnectionFactory)
            closedAfterwards(new Deployment())
                .loadClass(PosternConnectionFactory.class.getName())
                .getConstructor(String.class)
                .newInstance(broker.url());
    assertThat(second).isNotInstanceOf(PosternConnectionFactory.class);
    try (Connection first = connect()) {
      assertThatThrownBy(second::createConnection).hasMessageContaining(IN_USE);
      produce(first.createSession(), QUEUE, "first");
    }
    takeTurn(second, "first", "second");
    takeTurn(factory(), "second", "third");
  }

  @Test
  void twoJvmsThatTakeTurnsEachSeeWhatTheOtherDid() throws Exception {
    try (Connection connection = connect()) {
      produce(connection.createSession(), QUEUE, "ours");
    }
    for (int i = 0; i < 2; i++) {
      OtherJvm.run(broker.url(), factory -> takeTurn(factory, "ours", "theirs")).assertFinished();
      takeTurn(factory(), "theirs", "ours");
    }
  }

  @Test
  void aServersFolderIsRefusedToAnEmbeddedBrokerUntilTheServerDies() throws Exception {
    try (Connection connection = connectTo(broker.address())) {
      produce(connection.createSession(), QUEUE, "served");
    }
    assertThatThrownBy(this::connect).hasMessageContaining(IN_USE);
    broker.kill();
    takeTurn(factory(), "served", "embedded");
  }

  /** Waits for the folder, and replaces the one message in it. */
  private static void takeTurn(ConnectionFactory factory, String found, String left)
      throws Exception {
    awaitUntil(
        "the folder is released",
        () -> {
          try (Connection connection = factory.createConnection()) {
            connection.start();
            Session session = connection.createSession();
            Queue queue = session.createQueue("orders");
            try (MessageConsumer consumer = session.createConsumer(queue)) {
              assertDelivers(consumer, found);
            }
            produce(session, queue, left);
            return true;
          } catch (JMSException e) {
            assertThat(e).hasMessageContaining(IN_USE);
            return false;
          }
        });
  }

  /** Has a provider of its own and shares the JMS API, as a web application does. */
  private static final class Deployment extends URLClassLoader {
    Deployment() throws IOException {
      super(new URL[0], SharedFolderTest.class.getClassLoader());
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
        addURL(new File(entry).toURI().toURL());
      }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
        throws ClassNotFoundException {
      if (!name.startsWith("io.postern.")) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      return loaded == null ? findClass(name) : loaded;
    }
  }
}
