package io.postern.benchmark.client;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/** An order in 350 characters of JSON, with five properties. The customers take turns. */
final class TextPayload implements Payload {
  static final int CUSTOMERS = 200;

  private static final int LENGTH = 350;
  private static final List<String> REGIONS = List.of("emea", "apac", "latam", "north-america");
  private static final List<String> CITIES =
      List.of("Zürich", "São Paulo", "Kraków", "東京", "Malmö", "İzmir", "Αθήνα");
  private static final String NOTE =
      "Leave the parcel with reception if nobody answers, and ring twice. The invoice goes to the"
          + " accounts department, not in the box. Keep it upright and dry until it is collected.";

  private record Order(int customer, String region, double amount, boolean express, String json) {}

  private static final Order[] ORDERS = orders();

  /** A selector of three terms that matches the orders of this customer alone. */
  static String selector(int customer) {
    return "customer = %d AND region = '%s' AND amount > 5.0"
        .formatted(customer, ORDERS[customer].region);
  }

  @Override
  public Message create(Session session, long stamp) throws JMSException {
    Order order = orderOf(stamp);
    Message message = session.createTextMessage(order.json);
    message.setLongProperty("stamp", stamp);
    message.setIntProperty("customer", order.customer);
    message.setStringProperty("region", order.region);
    message.setDoubleProperty("amount", order.amount);
    message.setBooleanProperty("express", order.express);
    return message;
  }

  @Override
  public long check(Message message) throws JMSException {
    long stamp = message.getLongProperty("stamp");
    Order order = orderOf(stamp);
    if (!order.json.equals(((TextMessage) message).getText())) {
      throw new CheckFailure(stamp, "has a corrupt body");
    }
    if (message.getIntProperty("customer") != order.customer
        || !order.region.equals(message.getStringProperty("region"))
        || message.getDoubleProperty("amount") != order.amount
        || message.getBooleanProperty("express") != order.express) {
      throw new CheckFailure(stamp, "has a corrupt property");
    }
    return stamp;
  }

  private static Order orderOf(long stamp) {
    return ORDERS[(int) (Stamp.sequence(stamp) % CUSTOMERS)];
  }

  private static Order[] orders() {
    SplittableRandom random = new SplittableRandom(LENGTH);
    Order[] orders = new Order[CUSTOMERS];
    for (int customer = 0; customer < CUSTOMERS; customer++) {
      double amount = random.nextInt(1_000, 500_000) / 100.0;
      String json =
          String.format(
              Locale.ROOT,
              "{\"order\":\"%016x\",\"customer\":%d,\"amount\":%.2f,\"currency\":\"EUR\","
                  + "\"ship\":{\"city\":\"%s\",\"postcode\":\"%05d\"},\"lines\":["
                  + "{\"sku\":\"%08X\",\"quantity\":%d},{\"sku\":\"%08X\",\"quantity\":%d}],"
                  + "\"note\":\"%s",
              random.nextLong(),
              customer,
              amount,
              CITIES.get(customer % CITIES.size()),
              random.nextInt(100_000),
              random.nextInt(),
              random.nextInt(1, 20),
              random.nextInt(),
              random.nextInt(1, 20),
              NOTE);
      orders[customer] =
          new Order(
              customer,
              REGIONS.get(customer % REGIONS.size()),
              amount,
              random.nextBoolean(),
              json.substring(0, LENGTH - 2) + "\"}");
    }
    return orders;
  }
}
