import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.naming.Context;
import javax.naming.InitialContext;

/** Takes a URL and steps (send, receive, tour), which it carries out with JMS 1.1 calls alone. */
public final class Courier {
  public static void main(String[] args) throws Exception {
    Properties properties = new Properties();
    properties.put(Context.INITIAL_CONTEXT_FACTORY, "io.postern.jndi.PosternInitialContextFactory");
    properties.put(Context.PROVIDER_URL, args[0]);
    properties.put("queue.jms/Parcels", "parcels");
    Context jndi = new InitialContext(properties);
    Queue parcels = (Queue) jndi.lookup("jms/Parcels");

    Connection connection =
        ((ConnectionFactory) jndi.lookup("ConnectionFactory")).createConnection();
    connection.setClientID("courier");
    connection.start();
    for (int i = 1; i < args.length; i++) {
      Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
      if (args[i].equals("send")) {
        send(session, parcels);
      } else if (args[i].equals("receive")) {
        receive(session, parcels);
      } else {
        tour(connection, (Topic) jndi.lookup("dynamicTopics/news"));
      }
      session.commit();
    }
    connection.close();
  }

  private static void send(Session session, Queue queue) throws JMSException {
    BytesMessage bytes = session.createBytesMessage();
    bytes.writeLong(1L << 40);
    MapMessage map = session.createMapMessage();
    map.setDouble("weight", 2.5);
    StreamMessage stream = session.createStreamMessage();
    stream.writeBoolean(true);
    Message text = session.createTextMessage("parcel");
    Message object = session.createObjectMessage(new BigDecimal("19.99"));
    MessageProducer producer = session.createProducer(queue);
    for (Message message : new Message[] {text, bytes, map, stream, object}) {
      message.setJMSReplyTo(queue);
      producer.send(message);
    }
  }

  private static void receive(Session session, Queue queue) throws JMSException {
    MessageConsumer consumer = session.createConsumer(queue);
    TextMessage text = (TextMessage) consumer.receive();
    System.out.println(text.getText() + " from " + ((Queue) text.getJMSReplyTo()).getQueueName());
    System.out.println(((BytesMessage) consumer.receive()).readLong());
    System.out.println(((MapMessage) consumer.receive()).getDouble("weight"));
    System.out.println(((StreamMessage) consumer.receive()).readBoolean());
    System.out.println(((ObjectMessage) consumer.receive()).getObject());
  }

  private static void tour(Connection connection, Topic topic) throws Exception {
    Session session = connection.createSession(false, Session.CLIENT_ACKNOWLEDGE);
    Queue temporary = session.createTemporaryQueue();
    MessageProducer producer = session.createProducer(null);
    producer.send(temporary, session.createMessage());
    Object[] browsed =
        Collections.list(session.createBrowser(temporary).getEnumeration()).toArray();
    System.out.println("browsed " + browsed.length);
    session.createConsumer(temporary).receive().acknowledge();

    BlockingQueue<Message> heard = new LinkedBlockingQueue<>();
    Session listening = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    listening.createDurableSubscriber(topic, "reader").setMessageListener(heard::add);
    producer.send(topic, session.createTextMessage("headline"));
    System.out.println("heard " + ((TextMessage) heard.take()).getText());

    try {
      session.createConsumer(temporary, "weight >");
    } catch (InvalidSelectorException e) {
      System.out.println("refused by " + connection.getMetaData().getJMSProviderName());
    }
  }
}
