package io.postern.conformance;

import static io.postern.conformance.Proxy.Direction.TO_BROKER;
import static io.postern.conformance.Proxy.Direction.TO_CLIENT;
import static io.postern.conformance.Waiting.awaitUntil;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A TCP relay on loopback that fails as networks do. Its address outlives a broker's restart. */
final class Proxy implements AutoCloseable {
  enum Direction {
    TO_BROKER,
    TO_CLIENT
  }

  static final long UNLIMITED = Long.MAX_VALUE;

  private final ServerSocket listener =
      new ServerSocket(0, 128, InetAddress.getByName("127.0.0.1"));
  private final List<Link> links = new CopyOnWriteArrayList<>();
  private InetSocketAddress target;
  private long firstAllowanceBytes = UNLIMITED;

  Proxy() throws IOException {
    Background.run(
        () -> {
          while (true) {
            admit(listener.accept());
          }
        });
  }

  String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  synchronized void forwardTo(String address) {
    URI broker = URI.create("tcp://" + address);
    target = new InetSocketAddress(broker.getHost(), broker.getPort());
  }

  /** Hangs up on new links, until {@link #forwardTo}. */
  synchronized void refuse() {
    target = null;
  }

  /** Ends the present links. The next ones start healthy. */
  synchronized void cut() {
    links.forEach(Link::close);
  }

  /** Ends the present links for the broker. The client hears of it when bytes may reach it. */
  void cutBrokerSide() throws IOException {
    for (Link link : links) {
      link.broker.shutdownOutput();
    }
  }

  /** Discards what the present links carry one way. */
  void drop(Direction direction) {
    links.forEach(link -> link.flow(direction).drop());
  }

  /** Lets the present links carry this much more one way, and holds the rest back. */
  void allow(Direction direction, long bytes) {
    links.forEach(link -> link.flow(direction).allow(bytes));
  }

  void awaitHolding(Direction direction) throws Exception {
    awaitUntil(
        "bytes are held back",
        () -> links.stream().anyMatch(link -> link.flow(direction).isHolding()));
  }

  /** The present links carry nothing, not even the news that one end has closed. */
  void stall() {
    allow(TO_BROKER, 0);
    allow(TO_CLIENT, 0);
  }

  /** Stalls the present links and all later ones. */
  synchronized void fallSilent() {
    firstAllowanceBytes = 0;
    stall();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    refuse();
    cut();
  }

  private synchronized void admit(Socket client) {
    Link link = new Link(client);
    try {
      if (target == null) {
        link.close();
        return;
      }
      link.broker.connect(target);
      links.add(link);
      link.start();
    } catch (IOException brokerIsDown) {
      link.close();
    }
  }

  private final class Link {
    private final Socket client;
    private final Socket broker = new Socket();
    private final Flow toBroker = new Flow(firstAllowanceBytes);
    private final Flow toClient = new Flow(firstAllowanceBytes);

    Link(Socket client) {
      this.client = client;
    }

    Flow flow(Direction direction) {
      return direction == TO_BROKER ? toBroker : toClient;
    }

    void start() {
      Background.run(() -> relay(client, toBroker, broker));
      Background.run(() -> relay(broker, toClient, client));
    }

    private void relay(Socket from, Flow flow, Socket to) throws Exception {
      try {
        to.setTcpNoDelay(true);
        byte[] buffer = new byte[64 << 10];
        for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
          for (int at = 0, part; at < count; at += part) {
            part = flow.take(count - at);
            if (!flow.isDropping) {
              to.getOutputStream().write(buffer, at, part);
            }
          }
        }
      } finally {
        // The end of a link waits its turn like a byte.
        toBroker.take(1);
        toClient.take(1);
        close();
      }
    }

    void close() {
      links.remove(this);
      try (client;
          broker) {
        toBroker.drop();
        toClient.drop();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static final class Flow {
    private long allowanceBytes;
    private boolean isWaiting;
    private volatile boolean isDropping;

    Flow(long allowanceBytes) {
      this.allowanceBytes = allowanceBytes;
    }

    synchronized void drop() {
      isDropping = true;
      allow(UNLIMITED);
    }

    synchronized void allow(long bytes) {
      allowanceBytes = bytes;
      notifyAll();
    }

    synchronized boolean isHolding() {
      return isWaiting && allowanceBytes == 0;
    }

    synchronized int take(int wantedBytes) throws InterruptedException {
      isWaiting = true;
      while (allowanceBytes == 0) {
        wait();
      }
      isWaiting = false;
      int bytes = (int) Math.min(wantedBytes, allowanceBytes);
      allowanceBytes -= bytes;
      return bytes;
    }
  }
}
