package io.postern.conformance;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;

/** Runs a test once for each kind of {@link Broker}, with a new one each time. */
final class BothTransports implements TestTemplateInvocationContextProvider {
  @Override
  public boolean supportsTestTemplate(ExtensionContext context) {
    return true;
  }

  @Override
  public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
      ExtensionContext context) {
    return Stream.of(new Run("embedded", new Broker(false)), new Run("tcp", new Broker(true)));
  }

  private record Run(String name, Broker broker)
      implements TestTemplateInvocationContext, BeforeEachCallback, AfterEachCallback {
    @Override
    public String getDisplayName(int index) {
      return name;
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
      return List.of(this);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
      ((JmsCase) context.getRequiredTestInstance()).broker = broker;
    }

    @Override
    public void afterEach(ExtensionContext context) throws InterruptedException {
      broker.kill();
      if (context.getExecutionException().isEmpty()) {
        broker.discardFolder();
      }
    }
  }
}
