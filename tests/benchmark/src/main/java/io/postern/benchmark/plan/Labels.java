package io.postern.benchmark.plan;

import java.util.Locale;

/** Spells rows, profiles and figures as the command line and the report do. */
public final class Labels {
  private Labels() {}

  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
