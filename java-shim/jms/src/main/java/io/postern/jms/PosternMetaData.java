package io.postern.jms;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionMetaData;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;

/** The versions of the provider, and of the API that it is running against. */
final class PosternMetaData implements ConnectionMetaData {
  private final String apiVersion = apiVersion();
  private final String providerVersion = providerVersion();

  private static String apiVersion() {
    if (Connection.class.getName().startsWith("jakarta.")) {
      return "3.1";
    }
    try {
      Connection.class.getMethod("createSession");
      return "2.0";
    } catch (NoSuchMethodException e) {
      return "1.1";
    }
  }

  /** Reads the jar's manifest, which classes in a folder or a merged jar may lack. */
  private static String providerVersion() {
    Package provider = PosternMetaData.class.getPackage();
    String version = provider == null ? null : provider.getImplementationVersion();
    return version != null && version.matches("\\d{1,9}\\.\\d{1,9}(\\D.*)?")
        ? version
        : "0.0-unknown";
  }

  private static int part(String version, int index) {
    return Integer.parseInt(version.split("\\D", 3)[index]);
  }

  @Override
  public String getJMSVersion() {
    return apiVersion;
  }

  @Override
  public int getJMSMajorVersion() {
    return part(apiVersion, 0);
  }

  @Override
  public int getJMSMinorVersion() {
    return part(apiVersion, 1);
  }

  @Override
  public String getJMSProviderName() {
    return "Postern";
  }

  @Override
  public String getProviderVersion() {
    return providerVersion;
  }

  @Override
  public int getProviderMajorVersion() {
    return part(providerVersion, 0);
  }

  @Override
  public int getProviderMinorVersion() {
    return part(providerVersion, 1);
  }

  @Override
  public Enumeration<String> getJMSXPropertyNames() {
    return Collections.enumeration(
        Arrays.asList("JMSXGroupID", "JMSXGroupSeq", MessageProperties.DELIVERY_COUNT));
  }
}
