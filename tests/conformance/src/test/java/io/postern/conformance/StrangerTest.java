package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Waiting.PATIENCE_MS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Peers that do not speak the protocol, or that ask for too much. */
class StrangerTest extends FaultCase {
  @Test
  void garbageOnThePortCostsOnlyThatConnection() throws Exception {
    Session bystander = session();
    Random random = new Random(1);
    for (String opening :
        List.of(
            "", "GET / HTTP/1.1\r\n\r\n", "POSTERN\1", "POSTERN\2", "POSTERN\1\377\377\377\177")) {
      for (int i = 0; i < 5; i++) {
        byte[] noise = new byte[32 << 10];
        random.nextBytes(noise);
        assertHungUpOn(opening.getBytes(ISO_8859_1), noise);
      }
    }
    produce(bystander, QUEUE, "a");
    assertDelivers(consumer(QUEUE), "a");
  }

  @Test
  void socketsThatSayNothingKeepNobodyOut() throws Exception {
    for (int i = 0; i < 100; i++) {
      closedAfterwards(socketToBroker());
    }
    send(QUEUE, "a");
    assertDelivers(consumer(QUEUE), "a");
  }

  @ParameterizedTest
  @CsvSource({
    "HTTP/1.1 400 Bad Request, HTTP",
    "AMQP0100, AMQP",
    "SSH-2.0-server, an unknown protocol"
  })
  void theClientNamesAStrangerOnThePort(String greeting, String protocol) throws Exception {
    ServerSocket stranger =
        closedAfterwards(new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1")));
    Background.run(
        () ->
            closedAfterwards(stranger.accept())
                .getOutputStream()
                .write(greeting.getBytes(ISO_8859_1)));
    String address = "127.0.0.1:" + stranger.getLocalPort();
    assertThatThrownBy(() -> connectTo(address))
        .isInstanceOf(JMSException.class)
        .hasMessageContainingAll(address, "speaks " + protocol);
  }

  @Test
  void aSessionPastTheLimitIsRefusedAndTheOthersGoOn() throws Exception {
    Connection connection = connect();
    Session first = connection.createSession();
    for (int i = 1; i < 100_000; i++) {
      connection.createSession();
    }
    assertThatThrownBy(connection::createSession)
        .isInstanceOf(ResourceAllocationException.class)
        .hasMessageContaining("100000 sessions");
    produce(first, QUEUE, "a");
    assertDelivers(first.createConsumer(QUEUE), "a");
  }

  @Test
  void aSelectorPastTheLimitIsRefusedAndTheSessionGoesOn() throws Exception {
    Session session = session();
    assertThatThrownBy(() -> session.createConsumer(QUEUE, "p = '" + "x".repeat(1 << 20) + "'"))
        .isInstanceOf(InvalidSelectorException.class)
        .hasMessageContaining("the limit is 1048576");
    assertNothingWaits(session.createConsumer(QUEUE));
  }

  private void assertHungUpOn(byte[] opening, byte[] noise) throws IOException {
    try (Socket socket = socketToBroker()) {
      socket.setSoTimeout((int) PATIENCE_MS);
      try {
        socket.getOutputStream().write(opening);
        socket.getOutputStream().write(noise);
        socket.getInputStream().readAllBytes();
      } catch (SocketException reset) {
        // Closing a socket with bytes unread resets it. A timeout is of another class, and fails
        // the test.
      }
    }
  }

  private Socket socketToBroker() throws IOException {
    URI uri = URI.create(broker.url());
    return new Socket(uri.getHost(), uri.getPort());
  }
}
