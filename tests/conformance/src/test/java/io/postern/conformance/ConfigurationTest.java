package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.produce;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.MessageConsumer;
import java.util.List;

class ConfigurationTest extends JmsCase {
  @JmsTest
  void withoutUsersAnyCredentialsAreAccepted() throws Exception {
    produce(
        closedAfterwards(factory().createConnection("anyone", "anything")).createSession(),
        QUEUE,
        "a");
    assertDelivers(consumer(QUEUE), "a");
  }

  @JmsTest
  void withoutAutoCreateOnlyDeclaredAndTemporaryDestinationsExist() throws Exception {
    broker.configure(
        "<space name='default' auto-create='false'><queue name='orders'/><topic"
            + " name='prices'/></space>");
    assertAllThrow(
        InvalidDestinationException.class,
        () -> send(OTHER_QUEUE, "a"),
        () -> send(OTHER_TOPIC, "a"),
        () -> consumer(OTHER_QUEUE),
        () -> consumer(OTHER_TOPIC),
        () -> browse(OTHER_QUEUE));
    for (Destination destination : List.of(QUEUE, TOPIC, sender().createTemporaryQueue())) {
      MessageConsumer consumer = sender().createConsumer(destination);
      send(destination, "a");
      assertDelivers(consumer, "a");
    }
  }

  @JmsTest
  void aMisspeltOptionIsRefusedWithTheNearestName() {
    assertThatThrownBy(() -> connect("trustedPackage=com.example"))
        .hasMessageContaining("trustedPackages");
  }
}
