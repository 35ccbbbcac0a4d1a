package io.postern.jms;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class EncoderTest {
  @Test
  void theLargestBodyWrittenInSmallPiecesIsCopiedOnlyAFewTimes() {
    int pieceBytes = 8192;
    int capacity = 0;
    int copies = 0;
    for (int needed = pieceBytes; needed <= 1536 << 20; needed += pieceBytes) {
      if (needed > capacity) {
        capacity = Encoder.grownCapacity(capacity, needed);
        copies++;
      }
    }
    assertThat(capacity).isGreaterThanOrEqualTo(1536 << 20);
    assertThat(copies).isLessThan(32);
  }
}
