package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertFirstDelivery;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.produce;
import static io.postern.conformance.Messages.text;
import static io.postern.conformance.Waiting.MOMENT_MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.ExceptionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.naming.Referenceable;

class ConnectionTest extends JmsCase {
  @JmsTest
  void aNewConnectionSendsButDeliversNothingUntilStarted() throws Exception {
    Connection connection = unstarted();
    Session session = connection.createSession();
    MessageConsumer consumer = session.createConsumer(QUEUE);
    Inbox inbox = Inbox.of(connection.createSession().createConsumer(TOPIC));
    produce(session, QUEUE, "q");
    produce(session, TOPIC, "t");
    assertNothingWaits(consumer);
    inbox.assertStaysEmpty();
    connection.start();
    assertDelivers(consumer, "q");
    assertThat(inbox.take(1)).containsExactly("t");
  }

  @JmsTest
  void aConnectionThatIsNotStartedKeepsNothingFromOthers() throws Exception {
    unstarted().createSession().createConsumer(QUEUE);
    send(QUEUE, "a", "b");
    assertThat(browse(QUEUE)).containsExactly("a", "b");
    assertDelivers(consumer(QUEUE), "a", "b");
  }

  @JmsTest
  void stopWaitsForARunningListenerAndStartResumesInOrder() throws Exception {
    Connection connection = connect();
    Gate gate = new Gate();
    Inbox inbox =
        Inbox.of(connection.createSession().createConsumer(QUEUE), message -> gate.pass());
    send(QUEUE, "a", "b", "c");
    gate.assertHoldsUp(connection::stop);
    assertFirstDelivery(inbox.next(), "a");
    inbox.assertStaysEmpty();
    connection.start();
    assertFirstDelivery(inbox.next(), "b");
    assertFirstDelivery(inbox.next(), "c");
  }

  @JmsTest
  void whileStoppedAReceiveTimesOutOrWaitsForTheStart() throws Exception {
    Connection connection = connect();
    MessageConsumer consumer = connection.createSession().createConsumer(QUEUE);
    send(QUEUE, "a");
    connection.stop();
    assertThat(consumer.receive(50)).isNull();
    Background<Message> receiving = Background.call(consumer::receive).blocked();
    connection.start();
    assertFirstDelivery(receiving.result(), "a");
  }

  @JmsTest
  void aTimeoutOfZeroWaitsForEver() throws Exception {
    MessageConsumer consumer = consumer(QUEUE);
    Background<Message> receiving = Background.call(() -> consumer.receive(0)).blocked();
    send(QUEUE, "late");
    assertThat(text(receiving.result())).isEqualTo("late");
  }

  @JmsTest
  void aClientIdCanBeSetOnlyFirstOnlyOnceAndNotOverAConfiguredOne() throws Exception {
    Connection named = unstarted();
    named.setClientID("a");
    Connection used = unstarted();
    used.createSession();
    Connection configured = unstarted("clientID=b");
    for (Connection connection : List.of(named, used, configured, connect())) {
      assertThrows(IllegalStateException.class, () -> connection.setClientID("c"));
    }
    assertThat(named.getClientID()).isEqualTo("a");
    assertThat(configured.getClientID()).isEqualTo("b");
  }

  @JmsTest
  void aClientIdIsRefusedUntilItsHolderCloses() throws Exception {
    Connection holder = connect("clientID=till");
    assertAllThrow(
        InvalidClientIDException.class,
        () -> unstarted().setClientID("till"),
        () -> connect("clientID=till"));
    holder.close();
    assertThat(connect("clientID=till").getClientID()).isEqualTo("till");
  }

  @JmsTest
  void theExceptionListenerHearsNothingThatACallReportedNorAClose() throws Exception {
    Connection connection = connect();
    BlockingQueue<JMSException> heard = new LinkedBlockingQueue<>();
    ExceptionListener listener = heard::add;
    connection.setExceptionListener(listener);
    assertThat(connection.getExceptionListener()).isSameAs(listener);
    Session session = connection.createSession();
    assertAllThrow(
        JMSException.class,
        () -> session.createConsumer(QUEUE, "="),
        () -> session.unsubscribe("unknown"),
        () -> produce(session, session.createTopic("a.*"), "a"));
    connection.close();
    assertThat(heard.poll(MOMENT_MS, TimeUnit.MILLISECONDS)).isNull();
  }

  @JmsTest
  void theMetaDataNamesTheSpecificationAndTheProvider() throws Exception {
    ConnectionMetaData metaData = connect().getMetaData();
    assertThat(metaData.getJMSVersion()).isEqualTo("3.1");
    assertThat(metaData.getJMSMajorVersion()).isEqualTo(3);
    assertThat(metaData.getJMSMinorVersion()).isOne();
    assertThat(metaData.getJMSProviderName()).isEqualTo("Postern");
  }

  @JmsTest
  void factoriesAndDestinationsAreReferenceableAndSurviveSerialization() throws Exception {
    assertThat(List.of(factory(), QUEUE, TOPIC)).hasOnlyElementsOfType(Referenceable.class);
    assertThat(copy(TOPIC)).isEqualTo(TOPIC);
    Connection connection =
        closedAfterwards(((ConnectionFactory) copy(factory("clientID=kept"))).createConnection());
    produce(connection.createSession(), (Queue) copy(QUEUE), connection.getClientID());
    assertDelivers(consumer(QUEUE), "kept");
  }

  private static Object copy(Object original) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream output = new ObjectOutputStream(bytes)) {
      output.writeObject(original);
    }
    return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
  }
}
