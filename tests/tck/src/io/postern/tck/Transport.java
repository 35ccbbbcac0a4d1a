package io.postern.tck;

import java.util.Arrays;
import java.util.Locale;

/** How the tests reach their broker. */
enum Transport {
  EMBEDDED,
  TCP;

  static Transport named(String name) {
    return Arrays.stream(values())
        .filter(transport -> transport.toString().equals(name))
        .findAny()
        .orElseThrow(() -> new IllegalArgumentException("unknown transport " + name));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
