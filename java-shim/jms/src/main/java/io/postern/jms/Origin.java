package io.postern.jms;

import org.jspecify.annotations.Nullable;

/** Where a message came from, which is all that it knows of the rest of the provider. */
final class Origin {
  /** The origin of a message that the application made. */
  static final Origin APPLICATION = new Origin(TrustedClasses.of(""), null, null);

  final TrustedClasses trustedClasses;
  final @Nullable PosternConnection connection;

  /** The session that acknowledges the message. A browsed one has none. */
  final @Nullable PosternSession session;

  Origin(
      TrustedClasses trustedClasses,
      @Nullable PosternConnection connection,
      @Nullable PosternSession session) {
    this.trustedClasses = trustedClasses;
    this.connection = connection;
    this.session = session;
  }
}
