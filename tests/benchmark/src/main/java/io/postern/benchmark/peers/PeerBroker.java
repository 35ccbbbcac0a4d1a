package io.postern.benchmark.peers;

/** A configured broker, which is started in one of two ways and ends with its process. */
interface PeerBroker {
  /** Starts it for clients in this JVM. */
  void embed() throws Exception;

  /** Starts it on a free loopback port, and returns the port. */
  int listen() throws Exception;
}
