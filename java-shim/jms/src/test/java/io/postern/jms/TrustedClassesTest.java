package io.postern.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.net.URI;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class TrustedClassesTest {
  private record Order(int number) implements Serializable {}

  @Test
  void theValueAndCollectionTypesOfTheJdkAreTrusted() throws JMSException {
    Object[] values = {
      1L,
      'c',
      "text",
      new int[][] {{1}},
      new String[] {"a"},
      new BigDecimal("1.50"),
      new UUID(1, 2),
      URI.create("urn:a"),
      new Timestamp(1),
      new GregorianCalendar(2020, 1, 2),
      ZonedDateTime.parse("2020-01-02T03:04:05+01:00[Europe/Paris]"),
      EnumSet.of(DayOfWeek.MONDAY),
      List.of(1),
      new TreeMap<>(Map.of("a", 1)),
      new ConcurrentHashMap<>(Map.of("a", 1)),
      new CopyOnWriteArrayList<>(List.of(1))
    };

    assertThat(receive(values, "")).isEqualTo(values);
    assertThat(receive(new StringBuffer("text"), "")).hasToString("text");
  }

  @Test
  void anyOtherClassIsRefusedByNameWhereverItIs() {
    Order order = new Order(1);
    for (Serializable body : List.of(order, new Order[][] {}, new ArrayList<>(List.of(order)))) {
      assertThatThrownBy(() -> receive(body, ""))
          .isInstanceOf(MessageFormatException.class)
          .hasMessageContainingAll(Order.class.getName(), "trustedPackages");
    }
  }

  @Test
  void theOptionTrustsAPackageWithThoseBelowItButNotItsNamesakes() throws JMSException {
    Order order = new Order(1);
    for (String option : List.of("*", "io.postern.jms", "other, io.postern", "io.postern.*")) {
      assertThat(receive(order, option)).isEqualTo(order);
    }
    for (String option : List.of("io.post", "io.postern.jms.below", ",")) {
      assertThatThrownBy(() -> receive(order, option)).isInstanceOf(MessageFormatException.class);
    }
  }

  @Test
  void anApplicationGetsBackWhatItSetItself() throws JMSException {
    PosternObjectMessage message = new PosternObjectMessage();
    message.setObject(new Order(1));

    assertThat(message.getObject()).isEqualTo(new Order(1));
  }

  private static Object receive(Serializable body, String trustedPackages) throws JMSException {
    PosternObjectMessage sent = new PosternObjectMessage();
    sent.setObject(body);
    Origin origin = new Origin(TrustedClasses.of(trustedPackages), null, null);
    return new PosternObjectMessage(origin, Wire.delivery(Wire.encode(sent), 1)).getObject();
  }
}
