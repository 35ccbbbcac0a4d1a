<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.postern</groupId>
    <artifactId>postern-java</artifactId>
    <version>0.1.0</version>
    <relativePath>../java-shim/pom.xml</relativePath>
  </parent>

  <artifactId>postern-jndi</artifactId>
  <description>Postern's JNDI provider, for jakarta.jms</description>

  <dependencies>
    <dependency>
      <groupId>io.postern</groupId>
      <artifactId>postern-jms</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.tomcat.embed</groupId>
      <artifactId>tomcat-embed-core</artifactId>
      <version>11.0.29</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
