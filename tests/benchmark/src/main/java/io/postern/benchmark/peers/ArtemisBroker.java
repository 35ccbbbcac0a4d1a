package io.postern.benchmark.peers;

import io.postern.benchmark.plan.Profile;
import java.nio.file.Path;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.io.aio.AIOSequentialFileFactory;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;

/** ActiveMQ Artemis on its libaio journal. */
final class ArtemisBroker implements PeerBroker {
  private static final String ACCEPTOR = "benchmark";

  private final Configuration configuration = new ConfigurationImpl();
  private final boolean batched;

  ArtemisBroker(Profile profile, Path data) {
    batched = profile == Profile.ARTEMIS_BATCHED;
    configuration.setBrokerInstance(data.toFile());
    configuration
        .setJournalType(JournalType.ASYNCIO)
        .setJournalBufferTimeout_AIO(100_000)
        .setJournalDatasync(true)
        .setJournalSyncTransactional(true)
        .setJournalSyncNonTransactional(true)
        .setLargeMessageSync(true)
        .setSecurityEnabled(false)
        .setJMXManagementEnabled(false)
        .setMaxDiskUsage(-1)
        // As in the broker.xml that Artemis ships.
        .addAddressSetting(
            "#", new AddressSettings().setAutoDeleteQueues(false).setAutoDeleteAddresses(false));
  }

  @Override
  public void embed() throws Exception {
    start("vm://0");
  }

  @Override
  public int listen() throws Exception {
    String url = "tcp://127.0.0.1:0?protocols=CORE";
    return start(batched ? url + "&batchDelay=50&directDeliver=false" : url)
        .getRemotingService()
        .getAcceptor(ACCEPTOR)
        .getActualPort();
  }

  private ActiveMQServer start(String acceptorUrl) throws Exception {
    ActiveMQServer server =
        ActiveMQServers.newActiveMQServer(
            configuration.addAcceptorConfiguration(ACCEPTOR, acceptorUrl));
    server.start();
    if (!server.isActive()) {
      throw new IllegalStateException("Artemis did not start");
    }
    if (!(server.getStorageManager().getJournalSequentialFileFactory()
        instanceof AIOSequentialFileFactory)) {
      throw new IllegalStateException(
          "Artemis fell back from ASYNCIO to its slower NIO journal: it needs x86-64, libaio.so.1"
              + " (Debian's libaio1) and a file system with O_DIRECT");
    }
    return server;
  }
}
