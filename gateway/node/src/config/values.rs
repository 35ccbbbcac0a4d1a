//! The kinds of value that attributes hold.

use std::time::Duration;

use postern_protocol::{Code, Pattern, is_wildcard, limits};

/// A value, or what is wrong with its text.
pub type Checked<T> = Result<T, String>;

/// It also catches `5M`, which means months.
const LONGEST_DELAY: Duration = Duration::from_secs(30 * 24 * 3600);
const SPACE_NAME_CHARS: usize = 64;

pub fn text(text: &str) -> Checked<String> {
    if text.is_empty() { Err("it is empty".to_owned()) } else { Ok(text.to_owned()) }
}

pub fn name(text: &str) -> Checked<String> {
    limits::check_name(text, "name", Code::Configuration).map_err(|error| error.text)?;
    Ok(text.to_owned())
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty())
}

pub fn flag(text: &str) -> Checked<bool> {
    text.to_ascii_lowercase().parse().map_err(|_| format!("'{text}' is neither true nor false"))
}

pub fn count(text: &str) -> Checked<u16> {
    text.parse().map_err(|_| format!("'{text}' is not a whole number from 0 to {}", u16::MAX))
}

pub fn delay_ms(text: &str) -> Checked<u64> {
    match humantime::parse_duration(text) {
        Err(_) => Err(format!("'{text}' is not a duration with a unit, such as 250ms, 2s or 5m")),
        Ok(delay) if delay > LONGEST_DELAY => Err(format!("'{text}' is over 30 days")),
        Ok(delay) if delay.subsec_nanos() % 1_000_000 != 0 => {
            Err(format!("'{text}' is not a whole number of milliseconds"))
        }
        Ok(delay) => Ok(delay.as_millis() as u64),
    }
}

pub fn size_bytes(text: &str) -> Checked<u64> {
    let bytes = parse_size::parse_size(text).ok().filter(|bytes| *bytes > 0);
    bytes.ok_or_else(|| format!("'{text}' is not a size above 0, such as 512KiB or 10GiB"))
}

/// It becomes the name of a folder, and part of a URL.
pub fn space_name(text: &str) -> Checked<String> {
    let is_safe = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        && text.len() <= SPACE_NAME_CHARS;
    is_safe.then(|| text.to_owned()).ok_or_else(|| {
        format!(
            "'{text}' must be 1 to {SPACE_NAME_CHARS} ASCII letters, digits, - and _, and start with a letter or digit"
        )
    })
}

pub fn pattern(text: &str) -> Checked<Pattern> {
    if name(text)?.contains([',', '?']) {
        return Err(format!("'{text}' must be one name, with no comma and no ?options"));
    }
    if text.split('.').any(|segment| segment != "*" && segment.contains('*')) {
        return Err(format!("in '{text}', * must be a whole segment between dots, as in orders.*"));
    }
    Pattern::parse(text).map_err(|error| error.text)
}

/// The name of one queue or topic.
pub fn destination(text: &str) -> Checked<String> {
    if is_wildcard(text) {
        return Err(format!("'{text}' is a pattern, and one name is needed here"));
    }
    pattern(text).map(|_| text.to_owned())
}
