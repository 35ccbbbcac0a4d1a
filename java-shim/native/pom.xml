<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.postern</groupId>
    <artifactId>postern-java</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>postern-native</artifactId>
  <description>Postern's JNI library, under a path that names its platform</description>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <!-- Inflating the library would take three times as long as all the rest of loading it. -->
            <compress>false</compress>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <executions>
          <execution>
            <id>add-library</id>
            <!-- As late as it can be, so that compiling Java needs no Rust build. -->
            <phase>process-test-classes</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <!-- These are the names that NativeLibrary looks for. -->
                <condition property="system" value="macos" else="linux">
                  <os family="mac"/>
                </condition>
                <condition property="library" value="libpostern_jni.dylib" else="libpostern_jni.so">
                  <os family="mac"/>
                </condition>
                <condition property="processor" value="x86_64" else="${os.arch}">
                  <os arch="amd64"/>
                </condition>
                <property name="folder"
                    value="${project.build.outputDirectory}/META-INF/native/${system}-${processor}"/>

                <fail message="There is no ${cargo.output}/${library}. Build with make, or run cargo build first.">
                  <condition>
                    <not>
                      <available file="${cargo.output}/${library}"/>
                    </not>
                  </condition>
                </fail>
                <mkdir dir="${folder}"/>
                <!-- Every JVM copies the library out as it starts, so it carries no debug information. -->
                <exec executable="strip" failonerror="true">
                  <arg value="-S"/>
                  <arg value="-o"/>
                  <arg file="${folder}/${library}"/>
                  <arg file="${cargo.output}/${library}"/>
                </exec>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
