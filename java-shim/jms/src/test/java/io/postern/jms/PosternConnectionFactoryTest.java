package io.postern.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import jakarta.jms.Connection;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import java.beans.PropertyDescriptor;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PosternConnectionFactoryTest {
  @Test
  void everyOptionOfTheTableIsABeanProperty() throws Exception {
    // The refusal of a name that is like no option lists them all.
    String refusal =
        catchThrowable(new PosternConnectionFactory("memory:a?zzz=1")::options).getMessage();
    String[] names = refusal.split("expected one of: ")[1].split(", ");
    assertThat(names).contains("space", "busyPoll");

    for (String name : names) {
      var factory = new PosternConnectionFactory("memory:a");
      var property = new PropertyDescriptor(name, PosternConnectionFactory.class);
      Object before = property.getReadMethod().invoke(factory);
      Object value =
          before instanceof Boolean flag ? !flag : before instanceof Long ? 77L : "other";
      property.getWriteMethod().invoke(factory, value);
      assertThat(factory.options()).containsEntry(name, value.toString());
      assertThat(property.getReadMethod().invoke(factory)).isEqualTo(value);
    }
  }

  @Test
  void activeMqsSpellingsAreBeanPropertiesToo() throws Exception {
    var factory = new PosternConnectionFactory("memory:a");
    Class<?> type = factory.getClass();
    new PropertyDescriptor("userName", type).getWriteMethod().invoke(factory, "web");
    new PropertyDescriptor("useCompression", type).getWriteMethod().invoke(factory, true);
    assertThat(factory.options()).containsEntry("user", "web").containsEntry("compress", "true");
    assertThat(factory.getUserName()).isEqualTo("web");
    assertThat(factory.isUseCompression()).isTrue();
  }

  @Test
  void aSetterWinsOverTheUrlUntilItIsGivenNull() throws Exception {
    var factory = new PosternConnectionFactory();
    factory.setClientID("from-setter");
    factory.setBrokerURL("memory:setter?clientID=from-url");
    try (Connection connection = factory.createConnection()) {
      assertThat(connection.getClientID()).isEqualTo("from-setter");
    }
    factory.setClientID(null);
    assertThat(factory.getClientID()).isEqualTo("from-url");
  }

  @Test
  void theLastSpellingOfAnOptionWins() {
    var factory = new PosternConnectionFactory("memory:a");
    factory.setUser("first");
    factory.setOption("userName", "second");
    assertThat(factory.getUser()).isEqualTo("second");
    factory.setUser("third");
    assertThat(factory.getUser()).isEqualTo("third");
  }

  @Test
  void aMisspeltOptionIsRefusedWithTheNearestName() {
    var factory = new PosternConnectionFactory("memory:a");
    factory.setOption("callTimout", "5");
    Map.of(
            JMSException.class, catchThrowable(factory::createConnection),
            JMSRuntimeException.class, catchThrowable(factory::createContext),
            IllegalStateException.class, catchThrowable(factory::getUser))
        .forEach(
            (type, thrown) ->
                assertThat(thrown).isInstanceOf(type).hasMessageContaining("'callTimeout'"));
  }

  @Test
  void aContextWithAnInvalidModeLeavesNoConnectionOpen() {
    var factory = new PosternConnectionFactory("memory:mode?clientID=only-one");
    assertThatThrownBy(() -> factory.createContext(-7)).isInstanceOf(JMSRuntimeException.class);
    try (JMSContext context = factory.createContext()) {
      assertThat(context.getClientID()).isEqualTo("only-one");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tcp://host:1",
        "tcp://host:1?password=hunter2",
        "tcp://host:1?password=a@hunter2",
        "tcp://host:1;password=hunter2",
        "tcp://user:hunter2?x@host:1",
        "failover:(tcp://a:1?jms.password=hunter2,tcp://b:2)"
      })
  void noPasswordIsPrinted(String url) {
    var factory = new PosternConnectionFactory(url);
    factory.setPassword("hunter2");
    assertThat(factory + " " + factory.getReference()).doesNotContain("hunter2");
  }

  @Test
  void theAddressIsPrinted() {
    assertThat(new PosternConnectionFactory("tcp://host:1/space?user=a"))
        .hasToString("PosternConnectionFactory[tcp://host:1/space...]");
  }
}
