<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.postern</groupId>
    <artifactId>postern-java</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>postern-javax</artifactId>
  <description>All that a javax.jms program needs: provider, JNDI, native library and API</description>

  <properties>
    <generated>${project.build.directory}/generated-sources/javax</generated>
  </properties>

  <dependencies>
    <dependency>
      <groupId>javax.jms</groupId>
      <artifactId>javax.jms-api</artifactId>
      <version>2.0.1</version>
    </dependency>
    <dependency>
      <groupId>io.postern</groupId>
      <artifactId>postern-native</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>${generated}</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <executions>
          <execution>
            <id>rename-packages</id>
            <phase>generate-sources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <delete dir="${generated}"/>
                <copy todir="${generated}" encoding="UTF-8" preservelastmodified="true">
                  <fileset dir="${postern.root}/java-shim/jms/src/main/java"/>
                  <fileset dir="${postern.root}/jndi/src/main/java"/>
                  <filterchain>
                    <replacestring from="jakarta.jms" to="javax.jms"/>
                  </filterchain>
                </copy>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
