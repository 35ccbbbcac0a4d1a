package io.postern.jndi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.postern.jms.PosternConnectionFactory;
import io.postern.jms.PosternQueue;
import io.postern.jms.PosternTopic;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.Hashtable;
import java.util.List;
import javax.naming.Context;
import javax.naming.Reference;
import javax.naming.Referenceable;
import javax.naming.StringRefAddr;
import javax.naming.spi.NamingManager;
import org.apache.naming.NamingContext;
import org.apache.naming.ResourceRef;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PosternObjectFactoryTest {
  @Test
  void aFactorySurvivesReferenceAndSerialization() throws Exception {
    var factory = new PosternConnectionFactory("memory:round-trip?clientID=a");
    factory.setPassword("a&b c");
    factory.setCallTimeout(1234);
    for (Object copy : copies(factory)) {
      var same = (PosternConnectionFactory) copy;
      assertThat(same.getBrokerURL()).isEqualTo(factory.getBrokerURL());
      assertThat(same.options()).isEqualTo(factory.options());
      same.createConnection().close();
    }
  }

  @Test
  void aDestinationSurvivesReferenceAndSerialization() throws Exception {
    for (Referenceable destination : List.of(new PosternQueue("订单"), new PosternTopic("a.>"))) {
      assertThat(copies(destination)).containsOnly(destination);
    }
  }

  @ParameterizedTest
  @CsvSource({"jakarta.jms.ConnectionFactory", "io.postern.jms.PosternConnectionFactory"})
  void tomcatMakesAFactory(String type) throws Exception {
    var factory = (PosternConnectionFactory) resource(type, "brokerURL=memory:tomcat clientID=web");
    assertThat(factory.getBrokerURL()).isEqualTo("memory:tomcat");
    assertThat(factory.getClientID()).isEqualTo("web");
  }

  @Test
  void tomcatMakesDestinations() throws Exception {
    assertThat(resource("jakarta.jms.Queue", "physicalName=a")).isEqualTo(new PosternQueue("a"));
    assertThat(resource("jakarta.jms.Topic", "physicalName=a")).isEqualTo(new PosternTopic("a"));
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      textBlock =
          """
          jakarta.jms.ConnectionFactory, brokerURL=memory:a usr=a, did you mean 'user'?
          jakarta.jms.ConnectionFactory, brokerUrl=memory:a,       brokerURL is not among the settings [brokerUrl]
          jakarta.jms.Queue,             physicalname=a,           not [physicalname]
          jakarta.jms.Queue,             physicalName=,            physicalName is not set
          jakarta.jms.Session,           physicalName=a,           cannot make a jakarta.jms.Session
          """)
  void aWrongResourceIsRefusedWithItsCause(String type, String attributes, String cause) {
    assertThatThrownBy(() -> resource(type, attributes)).hasMessageContaining(cause);
  }

  @Test
  void anotherProvidersObjectsAreLeftToOtherFactories() throws Exception {
    for (Object foreign :
        List.of("text", new Reference("jakarta.jms.Queue", "other.Factory", null))) {
      assertThat(new PosternObjectFactory().getObjectInstance(foreign, null, null, null)).isNull();
    }
  }

  /** Looks up a {@code <Resource>} entry in Tomcat's own naming context. */
  private static Object resource(String type, String attributes) throws Exception {
    Reference resource = new ResourceRef(type, "a description", "Shareable", "Container", true);
    resource.add(new StringRefAddr("factory", PosternObjectFactory.class.getName()));
    for (String attribute : attributes.split(" ")) {
      String[] parts = attribute.split("=", 2);
      resource.add(new StringRefAddr(parts[0], parts[1]));
    }
    Context tomcat = new NamingContext(new Hashtable<>(), "test");
    tomcat.bind("resource", resource);
    return tomcat.lookup("resource");
  }

  private static List<Object> copies(Referenceable object) throws Exception {
    Object reference = serialized(object.getReference());
    return List.of(
        serialized(object), NamingManager.getObjectInstance(reference, null, null, null));
  }

  private static Object serialized(Object object) throws Exception {
    var bytes = new ByteArrayOutputStream();
    try (var out = new ObjectOutputStream(bytes)) {
      out.writeObject(object);
    }
    return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
  }
}
