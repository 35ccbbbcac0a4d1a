package io.postern.benchmark.plan;

import java.nio.file.Path;

/** A provider and its settings. The brokers' side of them is in the {@code peers} package. */
public enum Profile {
  POSTERN(Provider.POSTERN),
  ARTEMIS_DEFAULT(Provider.ARTEMIS),
  ARTEMIS_TUNED(Provider.ARTEMIS),
  ARTEMIS_BATCHED(Provider.ARTEMIS),
  CLASSIC_DEFAULT(Provider.CLASSIC),
  CLASSIC_TUNED(Provider.CLASSIC);

  /** Small messages overflow Classic's fixed 64 KiB, and each drop stalls it for 200 ms. */
  public static final String CLASSIC_SOCKET_BUFFER = "socketBufferSize=4194304";

  public final Provider provider;

  Profile(Provider provider) {
    this.provider = provider;
  }

  public boolean appliesTo(Row row) {
    // Classic has no CompletionListener. Artemis, without a confirmation window, calls it before
    // the broker has the message, which is not the same work.
    return switch (this) {
      case POSTERN -> true;
      case ARTEMIS_DEFAULT, CLASSIC_DEFAULT -> row != Row.ASYNC;
      case ARTEMIS_TUNED -> row != Row.STARTUP;
      case ARTEMIS_BATCHED -> row != Row.STARTUP && !row.isEmbedded() && !row.isOneAtATime();
      case CLASSIC_TUNED -> row != Row.STARTUP && row != Row.ASYNC;
    };
  }

  /** The provider URL of a broker that listens on {@code address}, a host and port. */
  public String remoteUrl(Row row, String address) {
    String url = "tcp://" + address;
    return switch (this) {
      case POSTERN, ARTEMIS_DEFAULT, CLASSIC_DEFAULT -> url;
      case ARTEMIS_TUNED -> url + "?" + artemisClient(row);
      case ARTEMIS_BATCHED -> url + "?batchDelay=50&" + artemisClient(row);
      case CLASSIC_TUNED ->
          url
              + "?wireFormat.tightEncodingEnabled=false&ioBufferSize=65536&"
              + CLASSIC_SOCKET_BUFFER
              + "&"
              + classicClient(row);
    };
  }

  /** The provider URL of a broker in the client's JVM. */
  public String embeddedUrl(Row row, Path data) {
    return switch (this) {
      case POSTERN -> "embedded:" + data;
      case ARTEMIS_DEFAULT -> "vm://0";
      case ARTEMIS_TUNED, ARTEMIS_BATCHED -> "vm://0?" + artemisClient(row);
      case CLASSIC_DEFAULT -> "vm://localhost?create=false";
      case CLASSIC_TUNED -> "vm://localhost?create=false&async=false&" + classicClient(row);
    };
  }

  private static String classicClient(Row row) {
    // Without a session thread a listener runs on the socket's reader, where a commit would wait
    // for ever for its own answer.
    boolean listenerCommits = row == Row.BATCH || row == Row.BACKLOG;
    return "jms.optimizeAcknowledge=true&jms.copyMessageOnSend=false&jms.watchTopicAdvisories=false"
        + (listenerCommits ? "" : "&jms.alwaysSessionAsync=false");
  }

  private static String artemisClient(Row row) {
    return "cacheDestinations=true&consumerWindowSize=8000000&"
        + (row == Row.ASYNC
            ? "confirmationWindowSize=4000000&producerWindowSize=4000000"
            : "producerWindowSize=-1");
  }
}
