package io.postern.conformance;

/** The sizes of the long tests: small by default, and full with {@code -Dpostern.soak=true}. */
final class Soak {
  static final String TAG = "soak";
  static final String PROPERTY = "postern.soak";

  private Soak() {}

  /** {@code -Dpostern.faults.NAME} wins over both. */
  static int size(String name, int usual, int full) {
    return Integer.getInteger(
        "postern.faults." + name, Boolean.getBoolean(PROPERTY) ? full : usual);
  }

  static void report(String format, Object... figures) {
    if (Boolean.getBoolean(PROPERTY)) {
      System.out.println("soak: " + format.formatted(figures));
    }
  }
}
