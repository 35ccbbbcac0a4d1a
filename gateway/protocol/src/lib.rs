//! Postern's message encoding, commands, events, limits and error codes.

mod destination;
mod error;
pub mod limits;
mod message;
mod pattern;
pub mod spelling;
mod value;

pub use destination::{Destination, Kind};
pub use error::{Code, Error, Result};
pub use message::{Draft, Message, MessageId, Properties};
pub use pattern::{Pattern, is_wildcard};
pub use value::{Value, put_property, put_sized};
