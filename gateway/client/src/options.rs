//! The one table of client options. URLs, setters and JNDI all go through it.

use std::fmt;
use std::path::PathBuf;

use postern_protocol::{Code, Result};

/// Makes [`Options`] and `TABLE` out of rows of `"publicName" => field: type = default, reader;`.
macro_rules! options {
    ($($(#[$doc:meta])* $name:literal => $field:ident: $type:ty = $default:expr, $read:ident;)*) => {
        #[derive(Clone, PartialEq, Eq)]
        pub struct Options {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        const TABLE: &[Row] = &[$(Row {
            name: $name,
            write: |options, text| $read(text).map(|value| options.$field = value),
            show: |options| options.$field.show(),
        },)*];
    };
}

options! {
    "space" => space: String = "default".to_owned(), name;
    /// The configuration file of a broker in this process.
    "config" => config: Option<PathBuf> = None, optional;
    "user" => user: Option<String> = None, optional;
    "password" => password: Option<String> = None, optional;
    "clientID" => client_id: Option<String> = None, optional;
    /// What an `ObjectMessage` may hold. Only Java reads it.
    "trustedPackages" => trusted_packages: Option<String> = None, optional;
    "compress" => compress: bool = false, flag;
    /// The most that a consumer holds ahead of the application. 0 means nothing.
    "prefetchBytes" => prefetch_bytes: u32 = 1 << 20, bytes;
    "callTimeout" => call_timeout_ms: u64 = 60_000, timeout;
    /// For each host in turn.
    "connectTimeout" => connect_timeout_ms: u64 = 5_000, timeout;
    "busyPoll" => busy_poll: bool = true, flag;
}

/// ActiveMQ's names for our options.
const ALIASES: [(&str, &str); 2] = [("userName", "user"), ("useCompression", "compress")];

/// The option whose value must never be shown.
pub(crate) const SECRET: &str = "password";

/// A value, or what was expected in its place.
type Read<T> = std::result::Result<T, &'static str>;

pub(crate) struct Row {
    pub name: &'static str,
    write: fn(&mut Options, &str) -> Read<()>,
    show: fn(&Options) -> Option<String>,
}

impl Row {
    /// The option that a name stands for, in any letter case and with or without ActiveMQ's prefix.
    pub fn find(written: &str) -> Option<&'static Self> {
        let name = without_prefix(written);
        let name = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name)).map_or(name, |(_, ours)| ours);
        TABLE.iter().find(|row| row.name.eq_ignore_ascii_case(name))
    }

    pub fn names() -> Vec<&'static str> {
        TABLE.iter().map(|row| row.name).collect()
    }

    /// The error leaves out the value, into which a missing `&` can run a password.
    pub fn set(&self, options: &mut Options, value: &str) -> Result<()> {
        (self.write)(options, value)
            .map_err(|expected| Code::Configuration.because(format!("the option '{}' must be {expected}", self.name)))
    }
}

pub(crate) fn without_prefix(name: &str) -> &str {
    name.split_once('.').filter(|(prefix, _)| prefix.eq_ignore_ascii_case("jms")).map_or(name, |(_, rest)| rest)
}

impl Options {
    /// The public name and value of every option that has one, the password included.
    pub fn values(&self) -> Vec<(&'static str, String)> {
        TABLE.iter().filter_map(|row| Some((row.name, (row.show)(self)?))).collect()
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Options");
        for (name, value) in self.values() {
            fields.field(name, &if name == SECRET { "(hidden)" } else { &value });
        }
        fields.finish()
    }
}

fn name(text: &str) -> Read<String> {
    if text.is_empty() { Err("a name") } else { Ok(text.to_owned()) }
}

/// An empty value unsets the option, as that is what a template gives for a variable with no value.
fn optional<T: for<'a> From<&'a str>>(text: &str) -> Read<Option<T>> {
    Ok((!text.is_empty()).then(|| text.into()))
}

fn flag(text: &str) -> Read<bool> {
    text.trim().to_ascii_lowercase().parse().or(Err("true or false"))
}

fn bytes(text: &str) -> Read<u32> {
    text.trim().parse().or(Err("a whole number of bytes, from 0 to 4294967295"))
}

fn timeout(text: &str) -> Read<u64> {
    text.trim().parse().ok().filter(|ms| *ms > 0).ok_or("a whole number of milliseconds, above 0")
}

/// The text that reads back as this value, or `None` if it is unset.
trait Show {
    fn show(&self) -> Option<String>;
}

macro_rules! show_as_displayed {
    ($($type:ty),*) => {$(
        impl Show for $type {
            fn show(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    )*};
}

show_as_displayed!(String, bool, u32, u64);

impl Show for PathBuf {
    fn show(&self) -> Option<String> {
        Some(self.display().to_string())
    }
}

impl<T: Show> Show for Option<T> {
    fn show(&self) -> Option<String> {
        self.as_ref()?.show()
    }
}
