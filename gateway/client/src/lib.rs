//! Postern's client: connections, sessions, credit and prefetch.

mod options;
mod url;

pub use options::Options;
pub use url::{Target, Url};
