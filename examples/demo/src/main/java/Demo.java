import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.List;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NamingException;

/** An ordinary JMS program. Only jndi.properties says which provider and broker it uses. */
public final class Demo {
  private static final String SUBSCRIPTION = "price-watch";

  private final ConnectionFactory factory;
  private final Queue orders;
  private final Topic prices;

  private Demo(Context jndi) throws NamingException {
    factory = (ConnectionFactory) jndi.lookup("ConnectionFactory");
    orders = (Queue) jndi.lookup("jms/Orders");
    prices = (Topic) jndi.lookup("jms/Prices");
  }

  public static void main(String[] args) throws JMSException, NamingException {
    Demo demo = new Demo(new InitialContext());
    switch (String.join(" ", args)) {
      case "before-restart" -> {
        demo.clearEarlierRun();
        demo.select();
        demo.recover();
        demo.transact();
        demo.subscribeAndLeave();
      }
      case "after-restart" -> demo.comeBack();
      default -> {
        System.err.println("usage: Demo before-restart | after-restart");
        System.exit(2);
      }
    }
  }

  /** A run that was cut short leaves messages behind. */
  private void clearEarlierRun() throws JMSException {
    try (JMSContext jms = subscriber()) {
      drain(jms.createConsumer(orders));
      drain(jms.createDurableConsumer(prices, SUBSCRIPTION));
    }
  }

  private void select() throws JMSException {
    System.out.println("A selector");
    try (JMSContext jms = factory.createContext()) {
      jms.createProducer().setProperty("amount", 3).send(orders, "pencil");
      jms.createProducer().setProperty("amount", 4200).send(orders, "piano");
      jms.createProducer().setProperty("amount", 9).send(orders, "paper");
      show("amount > 1000", jms.createConsumer(orders, "amount > 1000"));
      show("the rest", jms.createConsumer(orders));
    }
  }

  private void recover() throws JMSException {
    System.out.println("Client acknowledgement");
    try (JMSContext jms = factory.createContext(JMSContext.CLIENT_ACKNOWLEDGE)) {
      jms.createProducer().send(orders, "lamp");
      JMSConsumer consumer = jms.createConsumer(orders);
      show("received", consumer);
      jms.recover();
      show("after recover", consumer);
      jms.acknowledge();
      jms.recover();
      show("after acknowledge and recover", consumer);
    }
  }

  private void transact() throws JMSException {
    System.out.println("A transaction");
    try (JMSContext sender = factory.createContext(JMSContext.SESSION_TRANSACTED);
        JMSContext receiver = factory.createContext()) {
      JMSConsumer consumer = receiver.createConsumer(orders);
      sender.createProducer().send(orders, "mistake");
      sender.rollback();
      show("after rollback", consumer);
      sender.createProducer().send(orders, "debit").send(orders, "credit");
      show("before commit", consumer);
      sender.commit();
      show("after commit", consumer);
    }
  }

  private void subscribeAndLeave() {
    System.out.println("A durable subscription");
    try (JMSContext jms = subscriber()) {
      jms.createDurableConsumer(prices, SUBSCRIPTION);
    }
    try (JMSContext jms = factory.createContext()) {
      jms.createProducer().send(prices, "tea 4.10").send(prices, "tea 4.25");
    }
    System.out.println("  published two prices with the subscriber away; this JVM now exits");
  }

  private void comeBack() throws JMSException {
    System.out.println("The same subscription, from a new JVM");
    try (JMSContext jms = subscriber()) {
      try (JMSConsumer consumer = jms.createDurableConsumer(prices, SUBSCRIPTION)) {
        show("kept for it", consumer);
      }
      jms.unsubscribe(SUBSCRIPTION);
    }
  }

  private JMSContext subscriber() {
    JMSContext jms = factory.createContext();
    jms.setClientID("demo");
    return jms;
  }

  private static void show(String label, JMSConsumer consumer) throws JMSException {
    System.out.println("  " + label + ": " + drain(consumer));
  }

  private static List<String> drain(JMSConsumer consumer) throws JMSException {
    List<String> texts = new ArrayList<>();
    for (Message message; (message = consumer.receive(100)) != null; ) {
      String text = message.getBody(String.class);
      texts.add(message.getJMSRedelivered() ? text + " (redelivered)" : text);
    }
    return texts;
  }
}
