package io.postern.tck;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the standalone tests on the class path of this JVM. */
final class Catalog {
  /** Test names leave this out. */
  static final String PACKAGE = "com.sun.ts.tests.jms.";

  private static final Pattern CLASS_FILE =
      Pattern.compile("com/sun/ts/tests/jms/(core(?:20)?/[^$]+)\\.class");

  private Catalog() {}

  /** Prints each test as {@code package.Class#method}. */
  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    SortedSet<String> classes = new TreeSet<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      Path path = Path.of(entry);
      if (Files.isDirectory(path)) {
        classes.addAll(classesUnder(path));
      } else if (Files.notExists(path)) {
        System.err.println("the class path names " + entry + ", which does not exist");
        System.exit(2);
      } else {
        try (FileSystem jar = FileSystems.newFileSystem(path)) {
          classes.addAll(classesUnder(jar.getPath("/")));
        }
      }
    }
    for (String name : classes) {
      Class<?> type = Class.forName(PACKAGE + name, false, Catalog.class.getClassLoader());
      annotated(type, "Test").forEach(test -> System.out.println(name + "#" + test.getName()));
    }
  }

  /** The methods that carry a JUnit annotation, by name. As in JUnit, private ones do not count. */
  static List<Method> annotated(Class<?> type, String annotation) {
    String wanted = "org.junit.jupiter.api." + annotation;
    return Stream.<Class<?>>iterate(type, each -> each != null, Class::getSuperclass)
        .flatMap(each -> Arrays.stream(each.getDeclaredMethods()))
        .filter(method -> !Modifier.isPrivate(method.getModifiers()))
        .filter(
            method ->
                Arrays.stream(method.getAnnotations())
                    .anyMatch(found -> found.annotationType().getName().equals(wanted)))
        .sorted(Comparator.comparing(Method::getName))
        .toList();
  }

  private static List<String> classesUnder(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      return files
          .map(file -> CLASS_FILE.matcher(root.relativize(file).toString()))
          .filter(Matcher::matches)
          .map(match -> match.group(1).replace('/', '.'))
          .toList();
    }
  }
}
