<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.postern</groupId>
    <artifactId>postern-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>postern-demo</artifactId>
  <description>A plain JMS program</description>

  <dependencies>
    <dependency>
      <groupId>io.postern</groupId>
      <artifactId>postern-jakarta</artifactId>
    </dependency>
  </dependencies>
</project>
