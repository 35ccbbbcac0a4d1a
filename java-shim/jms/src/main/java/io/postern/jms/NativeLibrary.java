package io.postern.jms;

import jakarta.jms.JMSException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collection;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Loads the Rust client. It is public for Postern's other packages; applications do not need it.
 *
 * <p>Every JVM runs this before its first message, so it avoids what is slow to start: lambdas,
 * regular expressions, and the {@code SecureRandom} behind {@code Files.createTempFile}.
 */
public final class NativeLibrary {
  private static final String LIBRARY_PROPERTY = "postern.library";
  private static final String TMPDIR_PROPERTY = "postern.tmpdir";
  private static final String FILE_NAME = System.mapLibraryName("postern_jni");

  private static volatile boolean loaded;

  private final StringBuilder tried = new StringBuilder();

  private NativeLibrary() {}

  /** Returns the known name that {@code name} most likely misspells, if any is close. */
  public static @Nullable String nearest(String name, Collection<String> known)
      throws JMSException {
    load();
    try {
      return Native.nearest(name, known.toArray(new String[0]));
    } catch (NativeException e) {
      throw Errors.checked(e);
    }
  }

  /** Loads the library for this class loader, once. After a failure the next call tries again. */
  static void load() throws JMSException {
    if (loaded) {
      return;
    }
    synchronized (NativeLibrary.class) {
      if (!loaded) {
        String named = System.getProperty(LIBRARY_PROPERTY);
        if (named == null) {
          new NativeLibrary().loadPackaged();
        } else {
          new NativeLibrary().loadNamed(new File(named).getAbsoluteFile());
        }
        loaded = true;
      }
    }
  }

  private void loadPackaged() throws JMSException {
    String resource = "META-INF/native/" + platform() + "/" + FILE_NAME;
    URL library = NativeLibrary.class.getClassLoader().getResource(resource);
    if (library == null) {
      note(resource, "not on the class path");
      throw failure(
          "Add the postern-native jar to the class path. If it has no library for "
              + platform()
              + ", build one and name it with -D"
              + LIBRARY_PROPERTY
              + "=FILE.");
    }
    loadCopy(library);
  }

  private void loadNamed(File named) throws JMSException {
    File file = named.isDirectory() ? new File(named, FILE_NAME) : named;
    if (!file.isFile()) {
      note(file, "no such file");
      throw failure(
          "Make -D" + LIBRARY_PROPERTY + " name the library or its folder, or leave it unset.");
    }
    // The JVM gives a file to one class loader only, so a second deployment needs a copy.
    if (!link(file)) {
      try {
        loadCopy(file.toURI().toURL());
      } catch (IOException e) {
        note(file, e.toString());
        throw failure("Give -D" + LIBRARY_PROPERTY + " a plain path.");
      }
    }
  }

  private void loadCopy(URL library) throws JMSException {
    String chosen = System.getProperty(TMPDIR_PROPERTY);
    String[] folders =
        chosen != null
            ? new String[] {chosen}
            : new String[] {System.getProperty("java.io.tmpdir"), System.getProperty("user.home")};
    for (String folder : folders) {
      if (loadCopyIn(folder, library)) {
        return;
      }
    }
    throw failure(
        "Name a writable folder that is not mounted noexec with -D"
            + TMPDIR_PROPERTY
            + "=DIR, or an installed library for "
            + platform()
            + " with -D"
            + LIBRARY_PROPERTY
            + "=FILE.");
  }

  private boolean loadCopyIn(String folder, URL library) throws JMSException {
    String unique = Long.toHexString(ThreadLocalRandom.current().nextLong());
    File copy = new File(folder, unique + "-" + FILE_NAME).getAbsoluteFile();
    try {
      Path path = createPrivate(copy.toPath());
      try {
        copy(library, path);
        return link(copy);
      } finally {
        // The mapping outlives the name.
        if (!copy.delete()) {
          Logger.getLogger("io.postern").warning("cannot delete " + copy);
        }
      }
    } catch (IOException | InvalidPathException e) {
      note(copy, e.toString());
      return false;
    }
  }

  /** Fails if the name is taken, even by a link, so the name need not be hard to guess. */
  private static Path createPrivate(Path path) throws IOException {
    if (!path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      return Files.createFile(path);
    }
    return Files.createFile(
        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }

  private static void copy(URL library, Path path) throws IOException {
    URLConnection source = library.openConnection();
    // A cached jar would stay open after its application is undeployed.
    source.setUseCaches(false);
    try (InputStream in = source.getInputStream();
        OutputStream out = Files.newOutputStream(path, StandardOpenOption.WRITE)) {
      byte[] buffer = new byte[256 * 1024];
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        out.write(buffer, 0, count);
      }
    }
  }

  private boolean link(File file) throws JMSException {
    try {
      System.load(file.getPath());
      return true;
    } catch (UnsatisfiedLinkError e) {
      note(file, e.getMessage());
      return false;
    } catch (RuntimeException e) {
      // IllegalCallerException, which Java 8 lacks, or SecurityException.
      note(file, e.toString());
      throw failure(
          e instanceof SecurityException
              ? "Grant Postern's jars the loadLibrary permission."
              : "Start Java with --enable-native-access=ALL-UNNAMED, or with the name of"
                  + " Postern's module if it is on the module path.");
    }
  }

  private static String platform() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(" ", "");
    if (system.startsWith("mac")) {
      system = "macos";
    } else if (system.startsWith("windows")) {
      system = "windows";
    }
    String processor = System.getProperty("os.arch");
    return system + "-" + (processor.equals("amd64") ? "x86_64" : processor);
  }

  private void note(Object place, @Nullable String fault) {
    tried.append("\n  ").append(place).append(": ").append(fault);
  }

  private JMSException failure(String remedy) {
    return new JMSException("cannot load Postern's native library. Tried:" + tried + "\n" + remedy);
  }
}
