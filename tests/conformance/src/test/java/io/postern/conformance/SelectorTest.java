package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.browsed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.InvalidSelectorException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

class SelectorTest extends JmsCase {
  @JmsTest
  void badSyntaxIsRefusedWhenTheConsumerOrBrowserIsCreated() throws Exception {
    assertRefused(
        "p =",
        "= 1",
        "p = 1 AND",
        "(p = 1",
        "p = 'open",
        "p == 1",
        "p != 1",
        "p IN ()",
        "p BETWEEN 1",
        "p IS 1",
        "p = 1 q");
  }

  @JmsTest
  void aRefusalPointsAtThePlace() throws Exception {
    assertThatThrownBy(() -> sender().createConsumer(QUEUE, "colour = 'red' AND weight >> 3"))
        .isInstanceOf(InvalidSelectorException.class)
        .hasMessageFindingMatch("\\b2[78]\\b");
  }

  @JmsTest
  void aNullOrEmptySelectorSelectsEverything() throws Exception {
    for (String selector : Arrays.asList(null, "")) {
      try (MessageConsumer consumer = sender().createConsumer(QUEUE, selector)) {
        assertThat(consumer.getMessageSelector()).isNull();
        send(QUEUE, "a");
        assertDelivers(consumer, "a");
      }
    }
  }

  @JmsTest
  void operandsOfTheWrongTypeAreRefusedAtCreation() throws Exception {
    assertRefused(
        "p > 'foo'",
        "'foo' > TRUE",
        "p BETWEEN 'a' AND 'b'",
        "p NOT IN (1,2,3)",
        "p LIKE 7",
        "1 + 2",
        "p + 'a' = 1",
        "p LIKE 'a' ESCAPE 'xy'");
  }

  @JmsTest
  void numbersAreWrittenAsInJava() throws Exception {
    assertSelection(
        message("", "p", 29),
        List.of(
            "p = 035",
            "p = 0x1d",
            "p = 29L",
            "p = 29.",
            "p = .29e2",
            "p = +29",
            "7000. = .7e4",
            "p > -9223372036854775808L"),
        List.of("p = 35"));
  }

  @JmsTest
  void keywordsIgnoreCaseAndNamesDoNot() throws Exception {
    Message message = message("", "Name", 1);
    message.setIntProperty("$a", 2);
    message.setIntProperty("_b", 3);
    message.setIntProperty("android", 4);
    assertSelection(
        message,
        List.of("Name bEtWeEn 0 aNd 2", "$a = 2 and _b = 3", "name is null", "android = 4", "true"),
        List.of("name = 1", "FaLsE"));
    assertRefused("NULL = 0", "TRUE = 0", "and = 1", "Like = 1");
  }

  @JmsTest
  void aMissingPropertyIsUnknownEvenUnderNot() throws Exception {
    assertSelection(
        message("", "p", 1),
        List.of("q IS NULL", "p IS NOT NULL", "q = 1 OR p = 1", "NOT (q = 1 AND p = 2)"),
        List.of(
            "q = 1",
            "q <> 1",
            "NOT (q = 1)",
            "NOT q",
            "q NOT IN ('a')",
            "q NOT LIKE 'a'",
            "q NOT BETWEEN 1 AND 2",
            "NOT (q + 1 = 2)",
            "q = 1 AND p = 1",
            "NOT (q = 1 OR p = 2)"));
  }

  @JmsTest
  void stringsAreNeverNumbersAndNumbersArePromotedAsInJava() throws Exception {
    Message message = message("", "s", "2");
    message.setByteProperty("b", (byte) 7);
    message.setFloatProperty("f", 2.5f);
    message.setLongProperty("l", 9007199254740993L);
    assertSelection(
        message,
        List.of(
            "s = '2'",
            "b = 7.0",
            "f = 2.5",
            "b / 2 = 3",
            "b / 2.0 = 3.5",
            "b + f * 2 = 12",
            "-b < f",
            "l > 9007199254740992"),
        List.of("s = 2", "s > 1", "b = '7'", "s = TRUE", "b / 2 = 3.5", "l = 9007199254740992"));
  }

  @JmsTest
  void likeKnowsOnlyUnderscorePercentAndItsEscape() throws Exception {
    assertSelection(
        message("", "p", "it's 5%_.*\n😀"),
        List.of(
            "p LIKE 'it''s%'",
            "p LIKE '%5x%x_%' ESCAPE 'x'",
            "p LIKE '%\\_.*__' ESCAPE '\\'",
            "p\fLIKE\t'%'",
            "p NOT LIKE 'IT%'"),
        List.of(
            "p LIKE 'it.*'",
            "p LIKE '[a-z]%'",
            "p LIKE 'it'",
            "p LIKE 'itx%' ESCAPE 'x'",
            "p LIKE '%*___'"));
  }

  @JmsTest
  void sixHeadersCanBeSelectedOn() throws Exception {
    Message message = sender().createTextMessage("");
    message.setJMSType("t");
    message.setJMSCorrelationID("c");
    assertSelection(
        message,
        List.of(
            "JMSDeliveryMode = 'PERSISTENT'",
            "JMSPriority = 4",
            "JMSMessageID LIKE 'ID:%'",
            "JMSTimestamp > 0",
            "JMSCorrelationID = 'c'",
            "JMSType IN ('s', 't')"),
        List.of("JMSDeliveryMode = 'NON_PERSISTENT'", "JMSCorrelationID = 'd'"));
    assertThat(
            browsed(
                sender()
                    .createBrowser(QUEUE, "JMSMessageID = '" + message.getJMSMessageID() + "'")))
        .hasSize(1);
  }

  @JmsTest
  void theOtherHeadersAreRefusedOrMatchNothing() throws Exception {
    send(QUEUE, "a");
    for (String header : List.of("JMSDestination", "JMSExpiration", "JMSRedelivered")) {
      List<String> matches = new ArrayList<>();
      Throwable refusal =
          catchThrowable(
              () ->
                  matches.addAll(browsed(sender().createBrowser(QUEUE, header + " IS NOT NULL"))));
      assertThat(refusal == null || refusal instanceof InvalidSelectorException).isTrue();
      assertThat(matches).as(header).isEmpty();
    }
  }

  @JmsTest
  void skippedMessagesStayForOthersAndBlockNoLaterMatch() throws Exception {
    MessageConsumer odd = session().createConsumer(QUEUE, "odd");
    for (int i = 0; i < 6; i++) {
      send(QUEUE, message("" + i, "odd", i % 2 == 1));
    }
    assertDelivers(odd, "1", "3", "5");
    assertDelivers(consumer(QUEUE), "0", "2", "4");
  }

  @JmsTest
  void anEvaluationThatGoesWrongReachesNeitherPublisherNorSubscriber() throws Exception {
    Message message = message("", "zero", 0);
    message.setLongProperty("least", Long.MIN_VALUE);
    message.setStringProperty("s", "a".repeat(5000));
    assertSelection(
        message,
        List.of("1 / zero = 1 OR zero = 0"),
        List.of(
            "1 / zero = 1",
            "least / -1 = 1",
            "s + 1 = 2",
            "zero LIKE '0'",
            "s",
            "s LIKE '" + "%a".repeat(50) + "b'"));
  }

  @JmsTest
  void aVeryLongSelectorWorksAndAVeryDeepOneIsRefused() throws Exception {
    List<String> terms = IntStream.range(0, 10_000).mapToObj(i -> "p = " + i).toList();
    assertRefused("p = 1 AND (p = 2 OR (".repeat(20_000) + "p = 3" + "))".repeat(20_000));
    String parenthesized = "(".repeat(100_000) + "p > 1" + ")".repeat(100_000);
    assertSelection(
        message("", "p", 9_999), List.of(String.join(" OR ", terms), parenthesized), List.of());
  }

  private void assertRefused(String... selectors) throws Exception {
    for (String selector : selectors) {
      assertThrows(
          InvalidSelectorException.class, () -> sender().createConsumer(QUEUE, selector), selector);
      assertThrows(
          InvalidSelectorException.class, () -> sender().createConsumer(TOPIC, selector), selector);
      assertThrows(
          InvalidSelectorException.class, () -> sender().createBrowser(QUEUE, selector), selector);
    }
  }

  /** Tries each selector on a subscription and on a queue, which find their matches differently. */
  private void assertSelection(Message message, List<String> matching, List<String> others)
      throws Exception {
    Map<String, MessageConsumer> subscribers = new HashMap<>();
    for (String selector : Stream.concat(matching.stream(), others.stream()).toList()) {
      subscribers.put(selector, sender().createConsumer(TOPIC, selector));
    }
    send(TOPIC, message);
    send(QUEUE, message);
    for (String selector : subscribers.keySet()) {
      boolean expected = matching.contains(selector);
      assertThat(subscribers.get(selector).receiveNoWait() != null)
          .as("topic: %s", selector)
          .isEqualTo(expected);
      assertThat(browsed(sender().createBrowser(QUEUE, selector)))
          .as("queue: %s", selector)
          .hasSize(expected ? 1 : 0);
    }
  }
}
