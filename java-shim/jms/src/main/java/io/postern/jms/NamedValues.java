package io.postern.jms;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Properties or map entries, in the order they were first set. A few are searched in a line. */
final class NamedValues {
  private static final int MAX_UNINDEXED = 16;

  /** Names and values, alternating. */
  private @Nullable Object[] slots = new Object[16];

  private int size;
  private @Nullable Map<String, Integer> index;

  int size() {
    return size;
  }

  String name(int i) {
    return (String) Objects.requireNonNull(slots[2 * i]);
  }

  @Nullable Object value(int i) {
    return slots[2 * i + 1];
  }

  boolean contains(String name) {
    return indexOf(name) >= 0;
  }

  @Nullable Object get(String name) {
    int i = indexOf(name);
    return i < 0 ? null : value(i);
  }

  void put(String name, @Nullable Object value) {
    int i = indexOf(name);
    if (i < 0) {
      i = add(name);
    }
    slots[2 * i + 1] = value;
  }

  /** Returns the names as they are now, so that the caller may change the message meanwhile. */
  Enumeration<String> names() {
    List<String> names = new ArrayList<>(size);
    for (int i = 0; i < size; i++) {
      names.add(name(i));
    }
    return Collections.enumeration(names);
  }

  private int indexOf(String name) {
    if (index != null) {
      return index.getOrDefault(name, -1);
    }
    for (int i = 0; i < size; i++) {
      if (name(i).equals(name)) {
        return i;
      }
    }
    return -1;
  }

  private int add(String name) {
    if (2 * size == slots.length) {
      slots = Arrays.copyOf(slots, 2 * slots.length);
    }
    slots[2 * size++] = name;
    if (size > MAX_UNINDEXED) {
      if (index == null) {
        index = new HashMap<>();
      }
      for (int i = index.size(); i < size; i++) {
        index.put(name(i), i);
      }
    }
    return size - 1;
  }
}
