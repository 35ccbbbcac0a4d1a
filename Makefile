# docs/building.md describes each target.

PROFILE ?= release
CARGO_TARGET_DIR ?= target
CARGO_OUTPUT = $(abspath $(CARGO_TARGET_DIR))/$(PROFILE:dev=debug)

JDK = $(if $(JAVA_HOME),"$(JAVA_HOME)"/bin/)
MVN = mvn --batch-mode --no-transfer-progress "-Dcargo.output=$(CARGO_OUTPUT)"
EVERY_MODULE = -Ppackaging,benchmark
ARTIFACTS = --projects :postern-jakarta,:postern-javax --also-make -Dmaven.test.skip
DEMO = $(JDK)java --enable-native-access=ALL-UNNAMED \
	-cp 'dist/lib/jakarta/*:examples/demo/src/main/resources' \
	$(if $(URL),'-Djava.naming.provider.url=$(URL)') examples/demo/src/main/java/Demo.java

.PHONY: dist rust install demo test quick soak lint format bench tck clean
# Cargo and Maven each use every core, and two Mavens would share their output folders.
.NOTPARALLEL:

dist: rust
	rm -rf dist java-shim/jakarta/target/dependency java-shim/javax/target/dependency \
		java-shim/javax/target/*.jar
	$(MVN) --quiet $(ARTIFACTS) package dependency:copy-dependencies -DincludeScope=runtime
	mkdir -p dist/bin dist/lib/jakarta dist/lib/javax
	cp LICENSE dist/
	strip -S -o dist/bin/postern "$(CARGO_OUTPUT)/postern"
	cp java-shim/jakarta/target/dependency/*.jar dist/lib/jakarta/
	cp java-shim/javax/target/dependency/*.jar java-shim/javax/target/*.jar dist/lib/javax/

rust:
	cargo build --locked --workspace --profile $(PROFILE)

install: rust
	$(MVN) --quiet $(ARTIFACTS) install

# An embedded broker ends with its JVM, so the second run starts it again from its journal.
demo: dist
	@$(DEMO) before-restart
	@$(DEMO) after-restart

test: lint dist
	cargo test --locked --workspace
	$(MVN) $(EVERY_MODULE) test
	@[ -n "$(JAVA8_HOME)" ] || echo "SKIPPED: the tests on Java 8. To run them: make test JAVA8_HOME=DIR"

quick: PROFILE = dev
quick: rust
	$(if $(TEST),,cargo test --locked --workspace)
	$(MVN) test $(if $(TEST),'-Dtest=$(TEST)' -Dsurefire.failIfNoSpecifiedTests=false)

soak: rust
	cargo run --locked --package postern-simulation --profile simulation -- 0 10000
	$(MVN) --projects :postern-conformance --also-make test -Dgroups=soak -Dpostern.soak=true \
		-Djunit.jupiter.execution.parallel.enabled=false -Dtest.timeout.seconds=3600

lint:
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	$(MVN) --quiet $(EVERY_MODULE) spotless:check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir "$(CARGO_TARGET_DIR)" -- -D warnings
	$(MVN) --quiet -Plint --projects :postern-jndi --also-make compile
	$(JDK)javac --release 17 -Xlint:all -Werror -d target/tck-lint tests/tck/src/io/postern/tck/*.java

format:
	cargo fmt --all
	cargo fmt --manifest-path fuzz/Cargo.toml
	$(MVN) --quiet $(EVERY_MODULE) spotless:apply

bench: dist
	$(MVN) --quiet -Pbenchmark --projects tests/benchmark --also-make -Dmaven.test.skip package
	tests/benchmark/run $(ARGS)

tck: dist
	tests/tck/run "$(TCK_CLASSPATH)" $(ARGS)

clean:
	cargo clean
	rm -rf dist target java-shim/target */*/target jndi/target
