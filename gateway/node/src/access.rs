//! Who a connection is, and what it may do.

mod rights;
mod users;

pub use rights::{Allow, Rights};
pub(crate) use users::check_hash;
pub use users::{Identity, User, Users, hash_password};
