<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.postern</groupId>
    <artifactId>postern-java</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>postern-jakarta</artifactId>
  <description>All that a jakarta.jms program needs: provider, JNDI, native library and API</description>

  <dependencies>
    <dependency>
      <groupId>io.postern</groupId>
      <artifactId>postern-jms</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.postern</groupId>
      <artifactId>postern-jndi</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
