//! Provider URLs.
//!
//! A URL can hold a password, and a mistyped one can hold it anywhere. So an error quotes only those
//! parts that look like what they should be.

use std::net::Ipv6Addr;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use postern_protocol::{Code, Error, Result, spelling};

use crate::options::{Options, Row, SECRET, without_prefix};

const DEFAULT_PORT: u16 = 7670;
const FORMS: &str = "tcp://HOST:PORT, embedded:DIR or memory:NAME";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Url {
    pub target: Target,
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// A broker in this process, stored in a folder.
    Embedded { dir: PathBuf },
    /// A broker in this process that stores nothing.
    Memory { name: String },
    /// A remote broker. Each host is `host:port`, and they are tried in turn.
    Tcp { hosts: Vec<String> },
}

impl Url {
    /// `overrides` are options set beside the URL. They win over its own, and are not percent-encoded.
    pub fn parse(url: &str, overrides: &[(String, String)]) -> Result<Self> {
        let mut written = Written::default();
        let target = written.target(url.trim())?;
        let mut options = Options::default();
        for (row, value) in written.0 {
            row.set(&mut options, &value)?;
        }
        for (name, value) in overrides {
            Row::find(name).ok_or_else(|| unknown_option(name, false))?.set(&mut options, value)?;
        }
        Ok(Self { target, options })
    }
}

/// The options found so far in one URL.
#[derive(Default)]
struct Written(Vec<(&'static Row, String)>);

impl Written {
    fn target(&mut self, url: &str) -> Result<Target> {
        let (scheme, rest) = split_scheme(url);
        Ok(match scheme.as_str() {
            "embedded" => Target::Embedded { dir: folder(self.local(rest, "embedded:DIR")?)? },
            "memory" => Target::Memory { name: self.local(rest.trim_start_matches('/'), "memory:NAME")?.to_owned() },
            "failover" => Target::Tcp { hosts: self.host_list(rest.trim_start_matches('/').trim_start())? },
            _ => Target::Tcp { hosts: self.host_list(url)? },
        })
    }

    /// The folder or name of a broker in this process. It is not decoded, as programs paste paths in.
    fn local<'a>(&mut self, text: &'a str, form: &str) -> Result<&'a str> {
        let (place, query) = split_query(text);
        if place.is_empty() || (place.contains(['&', ';']) && place.contains('=')) {
            return Err(refusal(format!("this kind of URL is written {form}, or {form}?option=value")));
        }
        self.read_query(query)?;
        Ok(place)
    }

    /// Reads `tcp://a,tcp://b`, or the same in parentheses with more options after them.
    fn host_list(&mut self, text: &str) -> Result<Vec<String>> {
        let (list, tail) = match text.strip_prefix('(') {
            None => (text, ""),
            Some(inside) => (inside.split_once(")?").or_else(|| Some((inside.strip_suffix(')')?, ""))))
                .ok_or_else(|| refusal("a list of hosts is written (tcp://a:1,tcp://b:2)?option=value"))?,
        };
        // Options have commas too, so only a comma before a scheme starts another member.
        let starts_member = |text: &str| matches!(split_scheme(text.trim_start()), (scheme, rest) if !scheme.is_empty() && rest.starts_with("//"));
        let ends = list.match_indices(',').map(|(at, _)| at).filter(|at| starts_member(&list[at + 1..]));
        let (mut hosts, mut start) = (Vec::new(), 0);
        for end in ends.chain([list.len()]) {
            hosts.extend(self.member(list[start..end].trim())?);
            start = end + 1;
        }
        self.read_query(tail)?;
        Ok(hosts)
    }

    /// Reads `tcp://a:1,b:2/space?options`.
    fn member(&mut self, url: &str) -> Result<Vec<String>> {
        let (scheme, rest) = split_scheme(url);
        if scheme != "tcp" {
            return Err(unsupported(&scheme, rest));
        }
        let rest =
            rest.strip_prefix("//").ok_or_else(|| refusal("tcp: must be followed by //, as in tcp://HOST:PORT"))?;
        if rest.split_once('@').is_some_and(|(before, _)| !before.contains('?')) {
            return Err(refusal(
                "credentials are options, not part of the host: tcp://HOST:PORT?user=NAME&password=WORD",
            ));
        }
        let (place, query) = split_query(rest);
        let (hosts, space) = place.split_once('/').unwrap_or((place, ""));
        // The hosts come first, as behind a bad one the query may be the rest of `user:password@host`.
        let hosts = hosts.split(',').map(|host| with_port(host.trim())).collect::<Result<_>>()?;
        match space.trim_end_matches('/') {
            "" => {}
            space if is_plain(space) => self.add("space", space, false)?,
            _ => return Err(refusal("only the name of a space can follow the hosts; options start with ?")),
        }
        self.read_query(query)?;
        Ok(hosts)
    }

    fn read_query(&mut self, query: &str) -> Result<()> {
        let mut follows_secret = false;
        for pair in query.split(['&', ';']).filter(|pair| !pair.is_empty()) {
            let Some((name, value)) = pair.split_once('=') else {
                return Err(match Row::find(pair) {
                    Some(row) => refusal(format!("the option '{0}' has no value; write {0}=VALUE", row.name)),
                    None => refusal("each option is written name=value; in a value, write & as %26 and ; as %3B"),
                });
            };
            self.add(name.trim(), value, follows_secret)?;
            follows_secret |= Row::find(name.trim()).is_some_and(|row| row.name == SECRET);
        }
        Ok(())
    }

    fn add(&mut self, name: &str, encoded: &str, follows_secret: bool) -> Result<()> {
        let row = Row::find(name).ok_or_else(|| unknown_option(name, follows_secret))?;
        let value = (percent_decode_str(encoded).decode_utf8())
            .map_err(|_| refusal(format!("the option '{}' does not decode to UTF-8; write % as %25", row.name)))?;
        if self.0.iter().any(|(earlier, other)| earlier.name == row.name && *other != value) {
            return Err(refusal(format!("the URL gives two different values for '{}'", row.name)));
        }
        self.0.push((row, value.into_owned()));
        Ok(())
    }
}

fn refusal(cause: impl Into<String>) -> Error {
    Code::Configuration.because(cause)
}

/// Whether this looks like one name, and so not like a password that has run into one.
fn is_plain(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
}

/// The scheme, in lower case and empty if there is none, and what follows its colon.
fn split_scheme(url: &str) -> (String, &str) {
    let split = url.split_once(':').filter(|(scheme, _)| is_plain(scheme));
    split.map_or((String::new(), url), |(scheme, rest)| (scheme.to_ascii_lowercase(), rest))
}

fn split_query(text: &str) -> (&str, &str) {
    text.split_once('?').unwrap_or((text, ""))
}

fn unsupported(scheme: &str, rest: &str) -> Error {
    refusal(match scheme {
        "ssl" => "ssl:// is not supported, as this version has no TLS".to_owned(),
        "vm" => "vm:// is not supported; for a broker in this JVM use memory:NAME, or embedded:DIR to store messages"
            .to_owned(),
        "embedded" | "memory" | "failover" => format!("a list of hosts can hold only tcp:// URLs, not {scheme}:"),
        _ => match spelling::nearest(scheme, ["tcp", "embedded", "memory", "failover"]) {
            Some(meant) => format!("unknown URL scheme '{scheme}'; did you mean '{meant}'?"),
            None if rest.starts_with("//") => format!("unknown URL scheme '{scheme}'; use {FORMS}"),
            None => format!("the URL must be {FORMS}"),
        },
    })
}

fn unknown_option(name: &str, follows_secret: bool) -> Error {
    let (bare, known) = (without_prefix(name), Row::names());
    let suggestion = spelling::suggestion(bare, &known);
    // An & or ; in a password makes the rest of it look like an option.
    refusal(if follows_secret && spelling::nearest(bare, known).is_none() {
        format!("an option after the password is unknown (in a password, write & as %26 and ; as %3B); {suggestion}")
    } else if is_plain(name) {
        format!("unknown option '{name}'; {suggestion}")
    } else {
        format!("the name of an option is malformed; {suggestion}")
    })
}

fn folder(text: &str) -> Result<PathBuf> {
    match text.strip_prefix("//") {
        None => Ok(text.into()),
        Some(absolute) if absolute.starts_with('/') => Ok(absolute.into()),
        Some(_) => {
            Err(refusal("embedded://DIR is ambiguous; write embedded:DIR, or embedded:/DIR for an absolute path"))
        }
    }
}

fn with_port(address: &str) -> Result<String> {
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if !address.ends_with(']') => (host, Some(port)),
        _ => (address, None),
    };
    let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    if !bracketed.map_or(is_plain(host), |ip| ip.parse::<Ipv6Addr>().is_ok()) {
        return Err(refusal("a host is written NAME:PORT, or [::1]:PORT for IPv6; options start with ?"));
    }
    let port = port.map_or(Some(DEFAULT_PORT), |port| port.parse().ok().filter(|port| *port != 0));
    let port =
        port.ok_or_else(|| refusal(format!("the port of '{host}' must be from 1 to 65535; options start with ?")))?;
    Ok(format!("{host}:{port}"))
}
