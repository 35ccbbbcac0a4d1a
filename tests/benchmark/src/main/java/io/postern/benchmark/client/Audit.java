package io.postern.benchmark.client;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.LongStream;

/** Counts deliveries, and proves that each message arrived where it should, once and in order. */
final class Audit {
  /** Which consumers a message is for. */
  enum Sharing {
    /** All of them, in the order sent. */
    EVERY,
    /** The one whose turn it is, in the order sent. */
    IN_TURN,
    /** Any one. JMS promises no order between competing consumers. */
    ANY
  }

  /** Longs on each side of a consumer's counts, which keep other writers off their cache lines. */
  private static final int PADDING = 16;

  private final Sharing sharing;
  private final int producers;
  private final int consumers;
  private final List<Tally> tallies = new ArrayList<>();

  Audit(Sharing sharing, int producers, int consumers) {
    this.sharing = sharing;
    this.producers = producers;
    this.consumers = consumers;
    for (int consumer = 0; consumer < consumers; consumer++) {
      tallies.add(new Tally(consumer));
    }
  }

  static Audit oneToOne() {
    return new Audit(Sharing.EVERY, 1, 1);
  }

  int producers() {
    return producers;
  }

  Tally tally(int consumer) {
    return tallies.get(consumer);
  }

  long deliveries() {
    long deliveries = 0;
    for (int producer = 0; producer < producers; producer++) {
      deliveries += counts(producer).sum();
    }
    return deliveries;
  }

  /** How many of a producer's messages have reached all the consumers that they are for. */
  long consumed(int producer) {
    return sharing == Sharing.EVERY ? counts(producer).min().orElseThrow() : counts(producer).sum();
  }

  /** Throws unless exactly the messages sent have arrived. The consumers must be at rest. */
  void verify(int producer, long sent) {
    if (sharing == Sharing.ANY) {
      BitSet all = new BitSet();
      for (Tally tally : tallies) {
        BitSet seen = tally.seen[producer];
        if (all.intersects(seen)) {
          all.and(seen);
          throw new CheckFailure(Stamp.of(producer, all.nextSetBit(0)), "was repeated");
        }
        all.or(seen);
      }
      if (all.nextClearBit(0) < sent) {
        throw new CheckFailure(Stamp.of(producer, all.nextClearBit(0)), "was lost");
      }
    } else {
      for (Tally tally : tallies) {
        if (tally.due(producer) < sent) {
          throw new CheckFailure(Stamp.of(producer, tally.due(producer)), "was lost");
        }
      }
    }
    if (counts(producer).sum() != sent * (sharing == Sharing.EVERY ? consumers : 1)) {
      throw new CheckFailure("more messages arrived than producer " + producer + " sent");
    }
  }

  private LongStream counts(int producer) {
    return tallies.stream().mapToLong(tally -> tally.count(producer));
  }

  /** One consumer's record. It has one writer, so counting needs no atomic instruction. */
  final class Tally {
    private final AtomicLongArray counts = new AtomicLongArray(producers + 2 * PADDING);
    private final BitSet[] seen = new BitSet[producers];
    private final int consumer;

    private Tally(int consumer) {
      this.consumer = consumer;
      for (int producer = 0; producer < producers; producer++) {
        seen[producer] = new BitSet();
      }
    }

    void add(long stamp) {
      int producer = Stamp.producer(stamp);
      long sequence = Stamp.sequence(stamp);
      if (producer >= producers) {
        throw new CheckFailure(stamp, "was never sent");
      }
      if (sharing == Sharing.ANY) {
        int bit = Math.toIntExact(sequence);
        if (seen[producer].get(bit)) {
          throw new CheckFailure(stamp, "was repeated");
        }
        seen[producer].set(bit);
      } else if (sequence != due(producer)) {
        throw new CheckFailure(stamp, fault(sequence, due(producer)));
      }
      counts.setRelease(PADDING + producer, count(producer) + 1);
    }

    private long count(int producer) {
      return counts.getAcquire(PADDING + producer);
    }

    private long due(int producer) {
      return sharing == Sharing.EVERY ? count(producer) : count(producer) * consumers + consumer;
    }

    private String fault(long sequence, long due) {
      if (sharing == Sharing.IN_TURN && sequence % consumers != consumer) {
        return "does not match the selector of consumer " + consumer;
      }
      return sequence < due ? "was repeated" : "came before " + due + ", which is lost or late";
    }
  }
}
