//! What is wrong with a selector, and where.

use postern_protocol::{Code, Error};

/// How many characters an error shows on each side of the place.
const CONTEXT_CHARS: usize = 40;

pub struct Fault {
    /// The offset in the selector, in bytes.
    at: usize,
    cause: String,
}

pub type Parsed<T> = Result<T, Fault>;

impl Fault {
    pub fn new(at: usize, cause: impl Into<String>) -> Self {
        Self { at, cause: cause.into() }
    }

    /// The error for the application: the column, the cause, and an excerpt with a caret under it.
    pub fn explain(self, selector: &str) -> Error {
        let (before, after) = selector.split_at(self.at);
        let passed = before.chars().count();
        let hidden = passed.saturating_sub(CONTEXT_CHARS);
        let opening = if hidden > 0 { "..." } else { "" };
        let closing = if after.chars().nth(CONTEXT_CHARS).is_some() { "..." } else { "" };
        let shown = before.chars().skip(hidden).chain(after.chars().take(CONTEXT_CHARS));
        let excerpt: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let indent = " ".repeat(opening.len() + passed - hidden);
        let (column, cause) = (passed + 1, self.cause);
        Code::InvalidSelector.because(format!(
            "invalid selector at column {column}: {cause}\n  {opening}{excerpt}{closing}\n  {indent}^"
        ))
    }
}
