package io.postern.conformance;

import static io.postern.conformance.Waiting.PATIENCE_MS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Holds a callback in the middle of its work until the test lets it go on. */
final class Gate {
  private final CountDownLatch reached = new CountDownLatch(1);
  private final CountDownLatch opened = new CountDownLatch(1);

  void pass() throws InterruptedException {
    reached.countDown();
    assertThat(opened.await(2 * PATIENCE_MS, TimeUnit.MILLISECONDS)).as("gate opened").isTrue();
  }

  void awaitReached() throws InterruptedException {
    assertThat(reached.await(PATIENCE_MS, TimeUnit.MILLISECONDS)).as("gate reached").isTrue();
  }

  void open() {
    opened.countDown();
  }

  /** Asserts that a call waits for as long as the callback is held here, and then returns. */
  void assertHoldsUp(OtherJvm.Action call) throws Exception {
    awaitReached();
    Background<Void> waiting = Background.run(call).blocked();
    open();
    waiting.result();
  }
}
