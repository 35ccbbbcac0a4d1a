package io.postern.conformance;

import static io.postern.conformance.Messages.assertDelivers;
import static io.postern.conformance.Messages.assertNothingWaits;
import static io.postern.conformance.Messages.browsed;
import static io.postern.conformance.Messages.produce;
import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.postern.jms.PosternTopic;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.JMSSecurityRuntimeException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import java.io.IOException;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

class AccessTest extends JmsCase {
  private static final String PASSWORD = "open-sesame";
  private static String hash;

  @BeforeAll
  static void hashThePassword() throws IOException {
    hash = Broker.hashPassword(PASSWORD);
  }

  @BeforeEach
  void declareUsers() {
    broker.configure(
        """
        <user name='admin' password-hash='%1$s' roles='operator'/>
        <user name='till' password-hash='%1$s' roles='writer'/>
        <user name='clerk' password-hash='%1$s' roles='reader'/>
        <user name='auditor' password-hash='%1$s' roles='browser'/>
        <space name='default'>
          <queue name='orders'/>
          <allow role='browser' to='browse' on='orders'/>
          <allow role='operator' to='all' on='#'/>
          <allow role='writer' to='send' on='orders.#'/>
          <allow role='reader' to='receive' on='orders.#'/>
          <allow role='reader' to='receive' on='prices.*'/>
        </space>
        """
            .formatted(hash));
  }

  @JmsTest
  void badOrMissingCredentialsAreRefusedAtCreation() throws Exception {
    ConnectionFactory factory = factory();
    assertAllThrow(
        JMSSecurityException.class,
        factory::createConnection,
        () -> factory.createConnection("till", "wrong"),
        () -> factory.createConnection("till", null),
        () -> factory.createConnection("nobody", PASSWORD));
    assertAllThrow(
        JMSSecurityRuntimeException.class,
        factory::createContext,
        () -> factory.createContext("till", "wrong"));
  }

  @JmsTest
  void aGoodLoginDoesNotLetALaterBadOneIn() throws Exception {
    as("till");
    assertThrows(JMSSecurityException.class, () -> factory().createConnection("till", "wrong"));
  }

  @JmsTest
  void explicitCredentialsOverrideTheFactorys() throws Exception {
    ConnectionFactory factory = factory("user=clerk", "password=" + PASSWORD);
    assertThrows(JMSSecurityException.class, () -> factory.createConnection("clerk", "wrong"));
    produce(
        closedAfterwards(factory.createConnection("till", PASSWORD)).createSession(), QUEUE, "a");
    assertDelivers(as("clerk").createConsumer(QUEUE), "a");
  }

  @JmsTest
  void aPasswordAppearsInNoExceptionOrDescription() throws Exception {
    ConnectionFactory factory = factory("user=till", "password=mistyped-secret");
    assertThat(
            Throwables.getStackTrace(
                assertThrows(JMSSecurityException.class, factory::createConnection)))
        .doesNotContain("mistyped-secret");
    assertThat(factory.toString()).doesNotContain("mistyped-secret");
    assertThat(connect("user=till", "password=" + PASSWORD).toString()).doesNotContain(PASSWORD);
  }

  @JmsTest
  void aRightCoversOnlyItsActionAndItsNames() throws Exception {
    Session till = as("till");
    Session clerk = as("clerk");
    assertAllThrow(
        JMSSecurityException.class,
        () -> till.createConsumer(QUEUE),
        () -> browsed(till.createBrowser(QUEUE)),
        () -> produce(till, OTHER_QUEUE, "a"),
        () ->
            till.createProducer(null).send(OTHER_QUEUE, till.createMessage(), NON_PERSISTENT, 4, 0),
        () -> produce(clerk, QUEUE, "a"),
        () -> clerk.createConsumer(OTHER_QUEUE));
    produce(till, QUEUE, "allowed");
    assertDelivers(clerk.createConsumer(QUEUE), "allowed");
    assertNothingWaits(as("admin").createConsumer(OTHER_QUEUE));
  }

  @JmsTest
  void theRightToBrowseIsNoRightToConsume() throws Exception {
    produce(as("till"), QUEUE, "a");
    Session auditor = as("auditor");
    assertThat(browsed(auditor.createBrowser(QUEUE))).containsExactly("a");
    assertThrows(JMSSecurityException.class, () -> auditor.createConsumer(QUEUE));
  }

  @JmsTest
  void creatingAQueueIsARightOfItsOwn() throws Exception {
    Session till = as("till");
    Queue undeclared = till.createQueue("orders.new");
    assertThrows(JMSSecurityException.class, () -> produce(till, undeclared, "refused"));
    MessageConsumer consumer = as("admin").createConsumer(undeclared);
    produce(till, undeclared, "a");
    assertDelivers(consumer, "a");
  }

  @JmsTest
  void aWildcardSubscriptionNeedsARightToAllThatItCovers() throws Exception {
    Session clerk = as("clerk");
    assertAllThrow(
        JMSSecurityException.class,
        () -> clerk.createConsumer(new PosternTopic("prices.#")),
        () -> clerk.createConsumer(new PosternTopic("#")));
    MessageConsumer covered = clerk.createConsumer(new PosternTopic("prices.*"));
    produce(as("admin"), new PosternTopic("prices.gold"), "a");
    assertDelivers(covered, "a");
  }

  @JmsTest
  void aUserCannotEndASubscriptionToATopicThatItMayNotRead() throws Exception {
    Session admin = as("admin");
    admin.createSharedDurableConsumer(OTHER_TOPIC, "s").close();
    produce(admin, OTHER_TOPIC, "kept");
    Session clerk = as("clerk");
    assertAllThrow(
        JMSSecurityException.class,
        () -> clerk.unsubscribe("s"),
        () -> clerk.createSharedDurableConsumer(new PosternTopic("prices.gold"), "s"));
    assertDelivers(admin.createSharedDurableConsumer(OTHER_TOPIC, "s"), "kept");
  }

  @JmsTest
  void ownTemporaryDestinationsNeedNoRuleAndAnyoneCanReplyToThem() throws Exception {
    Session till = as("till");
    TemporaryQueue replies = till.createTemporaryQueue();
    produce(till, replies, "own");
    produce(as("clerk"), replies, "reply");
    assertDelivers(till.createConsumer(replies), "own", "reply");
  }

  private Session as(String user) throws Exception {
    return session("user=" + user, "password=" + PASSWORD);
  }
}
