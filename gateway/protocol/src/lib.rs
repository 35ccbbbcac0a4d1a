//! Postern's message encoding, commands, events, limits and error codes.

mod command;
mod destination;
mod directions;
mod error;
mod event;
pub mod frame;
pub mod limits;
mod message;
mod patience;
mod pattern;
mod preamble;
pub mod spelling;
mod value;

pub use command::{Command, ConsumerId, Cursor, Hello, Outcome, Request, SessionId, Source, Tag};
pub use destination::{Destination, Kind, temporary_prefix};
pub use directions::Directions;
pub use error::{Code, Error, Result};
pub use event::{Binding, Dead, Envelope, Event, ServedName, Welcome, charge};
pub use message::{Draft, Message, MessageId, Properties};
pub use patience::{Patience, Polling, STREAMING_BYTES};
pub use pattern::{Pattern, is_wildcard};
pub use preamble::{PREAMBLE, take_preamble};
pub use value::{Value, put_property, put_sized};
