//! The one error type that crosses the wire and the JNI boundary.

use serde::{Deserialize, Serialize};

/// What went wrong, for programs. The numbers reach applications and are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Code {
    /// The peer does not speak this protocol, or broke its rules.
    Protocol = 1,
    /// No broker could be reached.
    Unreachable = 2,
    ConnectionLost = 3,
    /// The call does not fit the state of its connection, session or consumer.
    IllegalState = 4,
    /// The call's deadline passed. Its command may still take effect.
    Timeout = 5,
    Security = 6,
    InvalidDestination = 7,
    InvalidSelector = 8,
    InvalidClientId = 9,
    /// A stated limit was reached.
    Limit = 10,
    MessageFormat = 11,
    RolledBack = 12,
    /// A subscription or temporary destination has a consumer that stands in the way.
    InUse = 13,
    Storage = 14,
    /// A URL, an option or a configuration file is wrong.
    Configuration = 15,
    /// A fault in Postern itself.
    Internal = 16,
    /// A commit or send may or may not have taken effect, and the broker could not be asked which.
    OutcomeUnknown = 17,
}

/// A code, and a sentence that names the cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{text}")]
pub struct Error {
    pub code: Code,
    pub text: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Code {
    /// Whether a connect that failed this way may work at another host, or later.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::Unreachable | Self::Protocol | Self::Storage)
    }

    #[cold]
    pub fn because(self, text: impl Into<String>) -> Error {
        Error { code: self, text: text.into() }
    }
}
