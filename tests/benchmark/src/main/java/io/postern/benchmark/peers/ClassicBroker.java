package io.postern.benchmark.peers;

import io.postern.benchmark.plan.Profile;
import io.postern.benchmark.plan.Row;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;

/** ActiveMQ Classic on KahaDB. */
final class ClassicBroker implements PeerBroker {
  private final BrokerService broker = new BrokerService();
  private final boolean tuned;

  ClassicBroker(Profile profile, Row row, Path data) throws IOException {
    tuned = profile == Profile.CLASSIC_TUNED;
    KahaDBPersistenceAdapter store = new KahaDBPersistenceAdapter();
    store.setDirectory(data.resolve("kahadb").toFile());
    store.setJournalDiskSyncStrategy("always");
    PolicyEntry policy = new PolicyEntry();
    if (tuned) {
      store.setPreallocationStrategy("zeros");
      store.setConcurrentStoreAndDispatchQueues(false);
      policy.setOptimizedDispatch(true);
    }
    if (row == Row.NEEDLE) {
      // A selector sees only the first page of a queue.
      policy.setMaxPageSize(2 * Row.NEEDLE_DEPTH);
    } else if (tuned || row == Row.BACKLOG) {
      // With no sends, only an acknowledgement brings the next page. The tuned client sends one
      // per 650 messages and the drain one per 500, so both stall on the default page of 200.
      policy.setMaxPageSize(1_000);
    }
    PolicyMap policies = new PolicyMap();
    policies.setDefaultEntry(policy);
    broker.setDestinationPolicy(policies);
    broker.setDataDirectoryFile(data.toFile());
    broker.setPersistenceAdapter(store);
    broker.setUseJmx(false);
    broker.setUseShutdownHook(false);
    // As in the activemq.xml that Classic ships.
    broker.getSystemUsage().getMemoryUsage().setPercentOfJvmHeap(70);
  }

  @Override
  public void embed() throws Exception {
    broker.start();
  }

  @Override
  public int listen() throws Exception {
    TransportConnector connector =
        broker.addConnector(
            "tcp://127.0.0.1:0"
                + (tuned
                    ? "?transport.ioBufferSize=65536&transport." + Profile.CLASSIC_SOCKET_BUFFER
                    : ""));
    broker.start();
    return connector.getConnectUri().getPort();
  }
}
