package io.postern.benchmark.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.postern.benchmark.client.Audit.Sharing;
import org.junit.jupiter.api.Test;

class AuditTest {
  private final Audit single = Audit.oneToOne();
  private final Audit subscribers = new Audit(Sharing.EVERY, 1, 2);
  private final Audit selecting = new Audit(Sharing.IN_TURN, 1, 2);
  private final Audit competing = new Audit(Sharing.ANY, 2, 2);

  @Test
  void aMessageLostInTheMiddleIsCaught() {
    assertThatThrownBy(() -> deliver(single, 0, 0, 1, 3)).hasMessageContaining("came before 2");
  }

  @Test
  void aMessageLostAtTheEndIsCaught() {
    deliver(single, 0, 0, 1);
    assertThatThrownBy(() -> single.verify(0, 3)).hasMessage("message 2 of producer 0 was lost");
  }

  @Test
  void aRepeatedMessageIsCaught() {
    assertThatThrownBy(() -> deliver(single, 0, 0, 1, 1))
        .hasMessage("message 1 of producer 0 was repeated");
  }

  @Test
  void reorderedMessagesAreCaught() {
    assertThatThrownBy(() -> deliver(single, 0, 1, 0)).hasMessageContaining("came before 0");
  }

  @Test
  void aMessageThatWasNeverSentIsCaught() {
    deliver(single, 0, 0, 1);
    assertThatThrownBy(() -> single.verify(0, 1)).hasMessageContaining("more messages arrived");
  }

  @Test
  void aMessageIsConsumedOnlyWhenEverySubscriberHasIt() {
    deliver(subscribers, 0, 0, 1, 2);
    deliver(subscribers, 1, 0);
    assertThat(subscribers.deliveries()).isEqualTo(4);
    assertThat(subscribers.consumed(0)).isEqualTo(1);
    assertThatThrownBy(() -> subscribers.verify(0, 3)).hasMessageContaining("message 1 ");
  }

  @Test
  void aMessageForAnotherSelectorIsCaught() {
    deliver(selecting, 0, 0, 2);
    deliver(selecting, 1, 1);
    selecting.verify(0, 3);
    assertThatThrownBy(() -> deliver(selecting, 1, 4)).hasMessageContaining("does not match");
  }

  @Test
  void competingConsumersMayShareMessagesInAnyOrder() {
    deliver(competing, 0, 3, 0);
    deliver(competing, 1, 1, 2);
    competing.tally(0).add(Stamp.of(1, 0));
    competing.verify(0, 4);
    competing.verify(1, 1);
    assertThat(competing.deliveries()).isEqualTo(5);
  }

  @Test
  void aMessageGivenToTwoCompetingConsumersIsCaught() {
    deliver(competing, 0, 0, 1);
    deliver(competing, 1, 1);
    assertThatThrownBy(() -> competing.verify(0, 3))
        .hasMessage("message 1 of producer 0 was repeated");
  }

  @Test
  void aMessageGivenToNoCompetingConsumerIsCaught() {
    deliver(competing, 0, 0);
    deliver(competing, 1, 2);
    assertThatThrownBy(() -> competing.verify(0, 3)).hasMessage("message 1 of producer 0 was lost");
  }

  private static void deliver(Audit audit, int consumer, long... sequences) {
    for (long sequence : sequences) {
      audit.tally(consumer).add(Stamp.of(0, sequence));
    }
  }
}
