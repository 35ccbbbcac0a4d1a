package io.postern.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LedgerTest {
  @ParameterizedTest
  @CsvSource({
    "1, 2 was lost",
    "2 1, 1 was overtaken by 2",
    "1 2 3, 3 arrived though its send was rolled back",
    "1 1 2, 1 came again after its acknowledgement"
  })
  void eachKindOfViolationIsFound(String deliveries, String violation) {
    Ledger ledger = new Ledger("q");
    ledger.confirmed(1);
    ledger.confirmed(2);
    for (String number : deliveries.split(" ")) {
      ledger.delivered(Integer.parseInt(number), true);
      ledger.acknowledged(Integer.parseInt(number));
    }
    assertThat(ledger.audit()).containsExactly("q: " + violation);
  }

  @Test
  void anUnacknowledgedMessageMayRepeatOnlyWithItsFlag() {
    Ledger ledger = new Ledger("q");
    ledger.confirmed(1);
    ledger.delivered(1, false);
    ledger.delivered(1, true);
    ledger.delivered(1, false);
    ledger.acknowledged(1);
    assertThat(ledger.audit()).containsExactly("q: 1 came again unflagged");
  }
}
