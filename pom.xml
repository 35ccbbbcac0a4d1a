<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.postern</groupId>
  <artifactId>postern-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>Postern, a message broker with a JMS provider</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>java-shim</module>
    <module>jndi</module>
    <module>examples/demo</module>
    <module>tests/conformance</module>
  </modules>

  <properties>
    <postern.root>${maven.multiModuleProjectDirectory}</postern.root>
    <!-- Maven never runs Cargo. It takes the library and the executable from here. -->
    <cargo.output>${postern.root}/target/debug</cargo.output>
    <postern.binary>${cargo.output}/postern</postern.binary>

    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
    <test.timeout.seconds>900</test.timeout.seconds>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.postern</groupId>
        <artifactId>postern-jakarta</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>jakarta.jms</groupId>
        <artifactId>jakarta.jms-api</artifactId>
        <version>3.1.0</version>
      </dependency>
      <dependency>
        <groupId>org.junit.jupiter</groupId>
        <artifactId>junit-jupiter</artifactId>
        <version>5.14.5</version>
        <scope>test</scope>
      </dependency>
      <dependency>
        <groupId>org.assertj</groupId>
        <artifactId>assertj-core</artifactId>
        <version>3.27.7</version>
        <scope>test</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-antrun-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.6</version>
          <configuration>
            <argLine>--enable-native-access=ALL-UNNAMED</argLine>
            <forkedProcessTimeoutInSeconds>${test.timeout.seconds}</forkedProcessTimeoutInSeconds>
            <systemPropertyVariables>
              <postern.binary>${postern.binary}</postern.binary>
            </systemPropertyVariables>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <includes>
                <include>src/**/*.java</include>
                <!-- The TCK runner is no module: its script compiles it. -->
                <include>tests/tck/src/**/*.java</include>
              </includes>
              <googleJavaFormat>
                <version>1.28.0</version>
              </googleJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <!-- The top-level target folder is Cargo's. -->
        <artifactId>maven-clean-plugin</artifactId>
        <version>3.5.0</version>
        <inherited>false</inherited>
        <configuration>
          <skip>true</skip>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <!-- Modules that need dist/ or large downloads. -->
  <profiles>
    <profile>
      <id>packaging</id>
      <modules>
        <module>tests/packaging</module>
      </modules>
    </profile>
    <profile>
      <id>benchmark</id>
      <modules>
        <module>tests/benchmark</module>
      </modules>
    </profile>
  </profiles>
</project>
