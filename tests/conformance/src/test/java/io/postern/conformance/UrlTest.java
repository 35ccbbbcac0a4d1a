package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.browsed;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Waiting.HOUR_MS;
import static io.postern.conformance.Waiting.awaitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.postern.jms.PosternConnectionFactory;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The URL forms that belong to one transport. */
class UrlTest extends JmsCase {
  @BeforeEach
  void createBroker() {
    broker = new Broker(true);
  }

  @AfterEach
  void discardBroker() throws Exception {
    closeConnections();
    broker.kill();
    broker.discardFolder();
  }

  @Test
  void aFirstConnectionToABrokerThatIsDownFailsWithoutRetryingAndNamesTheAddress()
      throws Exception {
    String down = refusingAddress();
    Background<Connection> connecting =
        Background.call(() -> open("tcp://" + down + "?connectTimeout=" + HOUR_MS));
    assertThatThrownBy(connecting::result)
        .cause()
        .isInstanceOf(JMSException.class)
        .hasMessageContaining(down);
  }

  @Test
  void everyFormOfHostListMovesOnToAHostThatAnswers() throws Exception {
    List<String> forms =
        List.of("tcp://%s,%s", "failover:(tcp://%s,tcp://%s)", "(tcp://%s,tcp://%s)");
    for (String form : forms) {
      produce(
          open(form.formatted(refusingAddress(), broker.address())).createSession(), QUEUE, form);
    }
    assertThat(browse(QUEUE)).isEqualTo(forms);
  }

  @Test
  void aHostThatStaysSilentIsLeftForTheNext() throws Exception {
    ServerSocket silent =
        closedAfterwards(new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1")));
    String url =
        "tcp://127.0.0.1:"
            + silent.getLocalPort()
            + ","
            + broker.address()
            + "?connectTimeout=3000";
    produce(open(url).createSession(), QUEUE, "a");
    assertThat(browse(QUEUE)).containsExactly("a");
  }

  @Test
  void whenEveryHostIsDownTheFailureNamesThemAll() throws Exception {
    String first = refusingAddress();
    String second = refusingAddress();
    assertThatThrownBy(() -> open("tcp://" + first + "," + second))
        .isInstanceOf(JMSException.class)
        .hasMessageContainingAll(first, second);
  }

  @Test
  void spacesOfOneBrokerKeepTheirQueuesApart() throws Exception {
    broker.configure("<space name='default'/><space name='branch'/>");
    Session branch = open(broker.url() + "/branch").createSession();
    produce(branch, QUEUE, "a");
    assertThat(browse(QUEUE)).isEmpty();
    assertThat(browsed(branch.createBrowser(QUEUE))).containsExactly("a");
    assertThatThrownBy(() -> open(broker.url() + "/unknown"))
        .isInstanceOf(JMSException.class)
        .hasMessageContaining("unknown");
  }

  @Test
  void memoryUrlsOfOneNameShareABroker() throws Exception {
    String url = "memory:" + UUID.randomUUID();
    produce(open(url).createSession(), QUEUE, "a");
    assertThat(browsed(open(url).createSession().createBrowser(QUEUE))).containsExactly("a");
    assertThat(browsed(open(url + "-other").createSession().createBrowser(QUEUE))).isEmpty();
  }

  @Test
  void anEmbeddedBrokerHoldsItsFolderWhileConnectedAndHandsItOverAfterwards() throws Exception {
    broker = new Broker(false);
    try (Connection connection = connect()) {
      produce(connection.createSession(), QUEUE, "first");
      OtherJvm.run(
              broker.url(), factory -> assertThrows(JMSException.class, factory::createConnection))
          .assertFinished();
    }
    OtherJvm.run(
            broker.url(),
            factory ->
                awaitUntil(
                    "the folder is released",
                    () -> {
                      try (Connection connection = factory.createConnection()) {
                        produce(connection.createSession(), QUEUE, "second");
                        return true;
                      } catch (JMSException stillHeld) {
                        return false;
                      }
                    }))
        .assertFinished();
    assertDelivers(consumer(QUEUE), "first", "second");
  }

  private Connection open(String url) throws JMSException {
    return closedAfterwards(new PosternConnectionFactory(url).createConnection());
  }

  /** A port that this test holds without listening, so that nothing else can answer there. */
  private String refusingAddress() throws IOException {
    Socket socket = closedAfterwards(new Socket());
    socket.bind(new InetSocketAddress("127.0.0.1", 0));
    return "127.0.0.1:" + socket.getLocalPort();
  }
}
