import io.postern.jms.PosternConnectionFactory;
import jakarta.jms.JMSContext;
import jakarta.jms.Queue;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;

/** Takes a URL, and sends itself a message with JMS 2.0 calls, from a serialized factory. */
public final class Simplified {
  public static void main(String[] args) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(new PosternConnectionFactory(args[0]));
    }
    Object copy = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    try (JMSContext jms = ((PosternConnectionFactory) copy).createContext()) {
      Queue queue = jms.createQueue("simplified");
      jms.createProducer().setDeliveryDelay(1).send(queue, "hello");
      System.out.println(jms.createConsumer(queue).receiveBody(String.class));
    }
  }
}
