package io.postern.jms;

/** An error from the Rust client. {@link Errors} turns it into what the application sees. */
final class NativeException extends Exception {
  private static final long serialVersionUID = 1L;

  private final int code;

  /** Called from Rust. It takes no stack trace: the exception that replaces it has one. */
  NativeException(int code, String message) {
    super(message, null, false, false);
    this.code = code;
  }

  int code() {
    return code;
  }
}
