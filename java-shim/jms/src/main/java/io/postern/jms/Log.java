package io.postern.jms;

import java.util.logging.Level;
import java.util.logging.Logger;

/** The provider's log. Setting up logging is slow, so nothing touches this until it has news. */
final class Log {
  private static final Logger PROVIDER = Logger.getLogger("io.postern.jms");
  private static final Logger BROKER = Logger.getLogger("io.postern.broker");

  private Log() {}

  static void warn(String text, Throwable cause) {
    PROVIDER.logp(Level.WARNING, null, null, text, cause);
  }

  /** Takes what {@link Native#takeLog} returned. */
  static void forward(String[] levelsAndTexts) {
    for (int i = 0; i + 1 < levelsAndTexts.length; i += 2) {
      BROKER.logp(level(levelsAndTexts[i]), null, null, levelsAndTexts[i + 1]);
    }
  }

  private static Level level(String name) {
    switch (name) {
      case "ERROR":
        return Level.SEVERE;
      case "WARN":
        return Level.WARNING;
      case "DEBUG":
        return Level.FINE;
      case "TRACE":
        return Level.FINEST;
      default:
        return Level.INFO;
    }
  }
}
