package io.postern.conformance;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * What one producer was told about its sends to one queue, against what came out of the queue. It
 * knows only what an application can know. Numbers are never used twice, not even after a rollback.
 */
final class Ledger {
  private final String name;
  private final List<Integer> confirmed = new ArrayList<>();
  private final Set<Integer> arrived = new LinkedHashSet<>();
  private final BitSet acknowledged = new BitSet();
  private final List<String> violations = new ArrayList<>();

  Ledger(String name) {
    this.name = name;
  }

  synchronized void confirmed(int number) {
    confirmed.add(number);
  }

  synchronized void delivered(int number, boolean isFlagged) {
    boolean isRepeat = !arrived.add(number);
    if (acknowledged.get(number)) {
      note("came again after its acknowledgement", number);
    } else if (isRepeat && !isFlagged) {
      note("came again unflagged", number);
    }
  }

  synchronized void acknowledged(int number) {
    acknowledged.set(number);
  }

  synchronized int confirmedCount() {
    return confirmed.size();
  }

  synchronized int acknowledgedCount() {
    return acknowledged.cardinality();
  }

  /** Call it once, when the queue is empty. */
  synchronized List<String> audit() {
    Set<Integer> promised = new HashSet<>(confirmed);
    confirmed.stream()
        .filter(number -> !acknowledged.get(number))
        .forEach(number -> note("was lost", number));
    int highest = -1;
    for (int number : arrived) {
      if (!promised.contains(number)) {
        note("arrived though its send was rolled back", number);
      }
      if (number < highest) {
        note("was overtaken by " + highest, number);
      }
      highest = Math.max(highest, number);
    }
    return violations;
  }

  private void note(String what, int number) {
    violations.add(name + ": " + number + " " + what);
  }
}
