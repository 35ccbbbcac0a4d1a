package io.postern.jms;

/** The numbers of the message format, which {@code docs/message-format.md} lays out. */
final class Format {
  static final byte[] NO_BYTES = {};

  static final byte VERSION = 1;

  // Offsets in the head.
  static final int KIND_AT = 1;
  static final int FLAGS_AT = 2;
  static final int PRIORITY_AT = 3;
  static final int HEAD_LENGTH_AT = 4;
  static final int ID_AT = 8;
  static final int TIMESTAMP_AT = 24;
  static final int EXPIRATION_AT = 32;
  static final int DELIVERY_TIME_AT = 40;
  static final int DESTINATION_AT = 48;

  // Offsets in a delivery.
  static final int CONSUMER_AT = 0;
  static final int DELIVERY_COUNT_AT = 4;
  static final int SEQUENCE_AT = 8;
  static final int MESSAGE_OFFSET_AT = 16;
  static final int BROKER_PROPERTIES_AT = 20;

  // Body kinds.
  static final byte NO_BODY = 0;
  static final byte TEXT_BODY = 1;
  static final byte BYTES_BODY = 2;
  static final byte MAP_BODY = 3;
  static final byte STREAM_BODY = 4;
  static final byte OBJECT_BODY = 5;

  // Flags.
  static final int PERSISTENT = 1;
  static final int ID_DISABLED = 2;
  static final int TIMESTAMP_DISABLED = 4;
  static final int NULL_BODY = 8;

  /** Stands in place of a destination's kind where there is no {@code JMSReplyTo}. */
  static final byte NO_DESTINATION = 0;

  // Value tags.
  static final byte NULL = 0;
  static final byte BOOLEAN = 1;
  static final byte BYTE = 2;
  static final byte SHORT = 3;
  static final byte INT = 4;
  static final byte LONG = 5;
  static final byte FLOAT = 6;
  static final byte DOUBLE = 7;
  static final byte STRING = 8;
  static final byte BYTES = 9;
  static final byte CHAR = 10;

  private Format() {}
}
