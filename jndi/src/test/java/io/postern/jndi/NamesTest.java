package io.postern.jndi;

import static io.postern.jndi.Contexts.classNames;
import static io.postern.jndi.Contexts.factory;
import static io.postern.jndi.Contexts.open;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.postern.jms.PosternQueue;
import io.postern.jms.PosternTopic;
import java.util.Collections;
import javax.naming.Binding;
import javax.naming.CompositeName;
import javax.naming.Context;
import javax.naming.NameNotFoundException;
import javax.naming.NotContextException;
import javax.naming.OperationNotSupportedException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
  private Context context;

  @BeforeEach
  void bind() throws Exception {
    context =
        open(
            "java.naming.provider.url = memory:names",
            "connectionFactoryNames = XAConnectionFactory",
            "queue.jms/Orders = orders",
            "queue.jms0 = neighbour",
            "topic./jms/market/Prices = prices",
            "Queue.Refunds = refunds");
  }

  @Test
  void dynamicNamesAreTakenAsWritten() throws Exception {
    assertThat(context.lookup("dynamicQueues/a.b//c")).isEqualTo(new PosternQueue("a.b//c"));
    Context topics = (Context) context.lookup("dynamicTopics");
    assertThat(topics.lookup("news.>")).isEqualTo(new PosternTopic("news.>"));
  }

  @Test
  void aNameCanBeResolvedPartByPart() throws Exception {
    Context jms = (Context) context.lookup("jms");
    Context market = (Context) jms.lookup(new CompositeName("market"));
    assertThat(market.getNameInNamespace()).isEqualTo("jms/market");
    assertThat(((Context) market.lookup("")).lookup("Prices"))
        .isEqualTo(new PosternTopic("prices"))
        .isEqualTo(context.lookup("/jms/market/Prices"))
        .isEqualTo(context.lookup(context.getNameParser("").parse("jms/market/Prices")));
  }

  @Test
  void aListHoldsWhatIsDirectlyInTheContext() throws Exception {
    assertThat(classNames(context, ""))
        .containsOnlyKeys(
            "ConnectionFactory",
            "QueueConnectionFactory",
            "TopicConnectionFactory",
            "dynamicQueues",
            "dynamicTopics",
            "jms",
            "jms0");
    assertThat(classNames(context, "jms"))
        .containsOnlyKeys("Orders", "market")
        .containsEntry("Orders", PosternQueue.class.getName());
    assertThat(classNames(context, "dynamicQueues")).isEmpty();
    assertThat(Collections.list(context.listBindings("jms/market")))
        .extracting(Binding::getObject)
        .containsExactly(new PosternTopic("prices"));
  }

  @Test
  void onlyAContextCanBeListed() {
    assertThatThrownBy(() -> context.list("jms/Orders")).isInstanceOf(NotContextException.class);
    assertThatThrownBy(() -> context.list("absent")).isInstanceOf(NameNotFoundException.class);
  }

  @Test
  void changingWhatWasLookedUpDoesNotChangeTheBinding() throws Exception {
    factory(context, "ConnectionFactory").setClientID("mine");
    ((PosternQueue) context.lookup("jms/Orders")).setPhysicalName("mine");
    assertThat(factory(context, "ConnectionFactory").getClientID()).isNull();
    assertThat(context.lookup("jms/Orders")).isEqualTo(new PosternQueue("orders"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          jms/Ordres        | ; did you mean 'jms/Orders'?
          connectionFactory | ; did you mean 'ConnectionFactory'?
          dynamicQueue/a    | ; did you mean 'dynamicQueues/a'?
          Refunds           | : the property 'Queue.Refunds' binds nothing; did you mean 'queue.Refunds'?
          zzz               | ""
          """)
  void aMissingNameSaysWhatWasMeant(String name, String hint) {
    assertThatThrownBy(() -> context.lookup(name))
        .isInstanceOf(NameNotFoundException.class)
        .hasMessage("'" + name + "' is not bound" + hint);
  }

  @Test
  void withNoProviderUrlTheStandardFactoriesSaySo() {
    assertThatThrownBy(() -> open().lookup("ConnectionFactory"))
        .isInstanceOf(NameNotFoundException.class)
        .hasMessageContaining("java.naming.provider.url is not set");
  }

  @Test
  void theXaFactoryIsRefusedEvenIfItIsDeclared() {
    assertThatThrownBy(() -> context.lookup("XAConnectionFactory")).hasMessageContaining("no XA");
  }

  @Test
  void theContextIsReadOnly() {
    assertThatThrownBy(() -> context.rebind("jms/Orders", new PosternQueue("other")))
        .isInstanceOf(OperationNotSupportedException.class);
  }
}
