import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/**
 * Takes a URL and pairs of a class path and a step. It runs {@link Courier} for each pair, in a
 * class loader of its own, and keeps every loader alive.
 */
public final class Container {
  public static void main(String[] args) throws Exception {
    List<ClassLoader> deployments = new ArrayList<>();
    for (int i = 1; i < args.length; i += 2) {
      List<URL> urls = new ArrayList<>();
      for (String entry : args[i].split(File.pathSeparator)) {
        urls.add(new File(entry).toURI().toURL());
      }
      ClassLoader jdk = ClassLoader.getSystemClassLoader().getParent();
      ClassLoader deployment = new URLClassLoader(urls.toArray(new URL[0]), jdk);
      deployments.add(deployment);
      Thread.currentThread().setContextClassLoader(deployment);
      deployment
          .loadClass("Courier")
          .getMethod("main", String[].class)
          .invoke(null, (Object) new String[] {args[0], args[i + 1]});
    }
    System.out.println(deployments.size() + " deployments");
  }
}
