package io.postern.benchmark.client;

/** A message's producer and its place in that producer's sequence, packed into one long. */
final class Stamp {
  private Stamp() {}

  static long of(int producer, long sequence) {
    return (sequence << 8) | producer;
  }

  static int producer(long stamp) {
    return (int) (stamp & 0xff);
  }

  static long sequence(long stamp) {
    return stamp >>> 8;
  }
}
