package io.postern.jms;

import jakarta.jms.IllegalStateException;
import jakarta.jms.IllegalStateRuntimeException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidClientIDRuntimeException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.InvalidSelectorRuntimeException;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.JMSSecurityRuntimeException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.MessageNotWriteableException;
import jakarta.jms.MessageNotWriteableRuntimeException;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.ResourceAllocationRuntimeException;
import jakarta.jms.TransactionInProgressException;
import jakarta.jms.TransactionInProgressRuntimeException;
import jakarta.jms.TransactionRolledBackException;
import jakarta.jms.TransactionRolledBackRuntimeException;

/** The one place where errors become JMS exceptions. */
final class Errors {
  // The numbers of Code in gateway/protocol/src/error.rs. Applications see them as getErrorCode().
  private static final int ILLEGAL_STATE = 4;
  private static final int TIMEOUT = 5;
  private static final int SECURITY = 6;
  private static final int INVALID_DESTINATION = 7;
  private static final int INVALID_SELECTOR = 8;
  private static final int INVALID_CLIENT_ID = 9;
  private static final int LIMIT = 10;
  private static final int MESSAGE_FORMAT = 11;
  private static final int ROLLED_BACK = 12;

  private Errors() {}

  static JMSException checked(NativeException error) {
    return of(error.code(), String.valueOf(error.getMessage()));
  }

  static JMSRuntimeException unchecked(JMSException error) {
    return Unchecked.of(error);
  }

  static boolean isIllegalState(NativeException error) {
    return error.code() == ILLEGAL_STATE;
  }

  static JMSException illegalState(String text) {
    return of(ILLEGAL_STATE, text);
  }

  static JMSException timeout(String text) {
    return of(TIMEOUT, text);
  }

  static JMSException format(String text) {
    return of(MESSAGE_FORMAT, text);
  }

  static JMSException format(String text, Throwable cause) {
    return causedBy(format(text + ": " + cause), cause);
  }

  /** Reports an interrupt. The caller sees to it that the thread's flag stays set. */
  static JMSException interrupted(String awaited) {
    return causedBy(
        new JMSException("interrupted while waiting for " + awaited), new InterruptedException());
  }

  private static JMSException causedBy(JMSException error, Throwable cause) {
    error.initCause(cause);
    if (cause instanceof Exception) {
      error.setLinkedException((Exception) cause);
    }
    return error;
  }

  private static JMSException of(int code, String text) {
    String errorCode = Integer.toString(code);
    switch (code) {
      case ILLEGAL_STATE:
        return new IllegalStateException(text, errorCode);
      case SECURITY:
        return new JMSSecurityException(text, errorCode);
      case INVALID_DESTINATION:
        return new InvalidDestinationException(text, errorCode);
      case INVALID_SELECTOR:
        return new InvalidSelectorException(text, errorCode);
      case INVALID_CLIENT_ID:
        return new InvalidClientIDException(text, errorCode);
      case LIMIT:
        return new ResourceAllocationException(text, errorCode);
      case MESSAGE_FORMAT:
        return new MessageFormatException(text, errorCode);
      case ROLLED_BACK:
        return new TransactionRolledBackException(text, errorCode);
      default:
        return new JMSException(text, errorCode);
    }
  }

  /** A class of its own, so that {@link Errors} still loads where the API is JMS 1.1. */
  private static final class Unchecked {
    static JMSRuntimeException of(JMSException error) {
      String text = error.getMessage();
      String code = error.getErrorCode();
      if (error instanceof IllegalStateException) {
        return new IllegalStateRuntimeException(text, code, error);
      }
      if (error instanceof JMSSecurityException) {
        return new JMSSecurityRuntimeException(text, code, error);
      }
      if (error instanceof InvalidDestinationException) {
        return new InvalidDestinationRuntimeException(text, code, error);
      }
      if (error instanceof InvalidSelectorException) {
        return new InvalidSelectorRuntimeException(text, code, error);
      }
      if (error instanceof InvalidClientIDException) {
        return new InvalidClientIDRuntimeException(text, code, error);
      }
      if (error instanceof ResourceAllocationException) {
        return new ResourceAllocationRuntimeException(text, code, error);
      }
      if (error instanceof MessageFormatException) {
        return new MessageFormatRuntimeException(text, code, error);
      }
      if (error instanceof MessageNotWriteableException) {
        return new MessageNotWriteableRuntimeException(text, code, error);
      }
      if (error instanceof TransactionRolledBackException) {
        return new TransactionRolledBackRuntimeException(text, code, error);
      }
      if (error instanceof TransactionInProgressException) {
        return new TransactionInProgressRuntimeException(text, code, error);
      }
      return new JMSRuntimeException(text, code, error);
    }
  }
}
