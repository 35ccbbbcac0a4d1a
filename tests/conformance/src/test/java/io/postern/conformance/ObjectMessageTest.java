package io.postern.conformance;

import static io.postern.conformance.Messages.next;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.JMSException;
import jakarta.jms.ObjectMessage;
import java.io.Serializable;
import java.math.BigDecimal;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;

class ObjectMessageTest extends JmsCase {
  private static final String TRUSTING = "trustedPackages=io.postern.conformance";

  record Order(int number) implements Serializable {}

  /** Notes its own deserialization in a system property, which no other test shares. */
  record Witness(String property) implements Serializable {
    Object readResolve() {
      System.setProperty(property, "deserialized");
      return this;
    }
  }

  @JmsTest
  void theObjectIsCopiedInAndOut() throws Exception {
    StringBuffer object = new StringBuffer("a");
    ObjectMessage message = sender().createObjectMessage(object);
    object.append("b");
    ((StringBuffer) message.getObject()).append("c");
    assertThat(roundTrip(message).getObject()).hasToString("a");
  }

  @JmsTest
  void theValueAndCollectionTypesOfTheJdkAreTrustedByDefault() throws Exception {
    ArrayList<Object> values =
        new ArrayList<>(
            List.of(
                "s",
                1L,
                BigDecimal.TEN,
                new Date(0),
                Instant.EPOCH,
                new UUID(1, 2),
                new int[] {1},
                new String[] {"a"},
                new HashMap<>(Map.of("k", 1)),
                new TreeMap<>(Map.of("k", 1)),
                List.of(1),
                Set.of(2)));
    List<?> received = (List<?>) roundTrip(sender().createObjectMessage(values)).getObject();
    assertThat(received.toArray()).isEqualTo(values.toArray());
  }

  @JmsTest
  void anUntrustedClassIsRefusedByNameWhereverItHides() throws Exception {
    for (Serializable object :
        List.<Serializable>of(
            new Order(1), new Order[] {new Order(1)}, new ArrayList<>(List.of(new Order(1))))) {
      ObjectMessage received = roundTrip(sender().createObjectMessage(object));
      assertThatThrownBy(received::getObject)
          .isInstanceOf(JMSException.class)
          .hasMessageContainingAll(Order.class.getName(), "trustedPackages");
    }
  }

  @JmsTest
  void aPackageIsNotTrustedForSharingAPrefix() throws Exception {
    send(QUEUE, sender().createObjectMessage(new Order(1)));
    ObjectMessage received =
        (ObjectMessage) next(session("trustedPackages=io.postern.conform").createConsumer(QUEUE));
    assertThrows(JMSException.class, received::getObject);
  }

  @JmsTest
  void aTrustedObjectIsDeserializedOnlyOnRequest() throws Exception {
    Witness witness = new Witness("witness." + UUID.randomUUID());
    send(QUEUE, sender().createObjectMessage(witness));
    ObjectMessage received = (ObjectMessage) next(session(TRUSTING).createConsumer(QUEUE));
    assertThat(received.toString()).isNotEmpty();
    send(OTHER_QUEUE, received);
    assertThat(System.getProperty(witness.property())).isNull();
    assertThat(received.getObject()).isEqualTo(witness);
    assertThat(System.clearProperty(witness.property())).isEqualTo("deserialized");
  }

  @JmsTest
  void anUntrustedObjectCanStillBeForwarded() throws Exception {
    send(OTHER_QUEUE, roundTrip(sender().createObjectMessage(new Order(3))));
    assertThat(next(session(TRUSTING).createConsumer(OTHER_QUEUE)).getBody(Order.class))
        .isEqualTo(new Order(3));
  }

  @JmsTest
  void classesComeFromTheContextClassLoader() throws Exception {
    send(QUEUE, sender().createObjectMessage(new Order(1)));
    ObjectMessage received = (ObjectMessage) next(session(TRUSTING).createConsumer(QUEUE));
    URL[] classes = {Order.class.getProtectionDomain().getCodeSource().getLocation()};
    ClassLoader application =
        closedAfterwards(new URLClassLoader(classes, ClassLoader.getPlatformClassLoader()));
    Background<Object> reading =
        Background.call(
            () -> {
              Thread.currentThread().setContextClassLoader(application);
              return received.getObject();
            });
    assertThat(reading.result().getClass().getClassLoader()).isSameAs(application);
  }
}
