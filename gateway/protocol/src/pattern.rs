//! The name patterns of subscriptions, permissions and queue templates.

use crate::{Code, Result};

/// A dotted name in which the segment `*` stands for any one segment, and a last segment `#` or
/// `>` for the rest, which may be nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(String);

fn is_rest(segment: &str) -> bool {
    segment == "#" || segment == ">"
}

/// Whether a name has a wildcard segment.
pub fn is_wildcard(name: &str) -> bool {
    name.split('.').any(|segment| segment == "*" || is_rest(segment))
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self> {
        if text.rsplit('.').skip(1).any(is_rest) {
            return Err(Code::InvalidDestination
                .because(format!("'#' and '>' stand for the rest of a name, so must come last in '{text}'")));
        }
        Ok(Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this matches `name`. If that is a pattern itself: every name that it matches.
    pub fn covers(&self, name: &str) -> bool {
        let mut segments = name.split('.');
        for wanted in self.0.split('.') {
            if is_rest(wanted) {
                return true;
            }
            match segments.next() {
                Some(segment) if segment == wanted || (wanted == "*" && !is_rest(segment)) => {}
                _ => return false,
            }
        }
        segments.next().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, name: &str) -> bool {
        Pattern::parse(pattern).unwrap().covers(name)
    }

    #[test]
    fn a_star_is_exactly_one_segment() {
        assert!(covers("a.*.c", "a.b.c"));
        assert!(!covers("a.*", "a"));
        assert!(!covers("a.*", "a.b.c"));
        assert!(!covers("a*", "ab"));
    }

    #[test]
    fn the_rest_is_any_number_of_segments() {
        for pattern in ["a.#", "a.>"] {
            assert!(covers(pattern, "a") && covers(pattern, "a.b") && covers(pattern, "a.b.c"));
            assert!(!covers(pattern, "ab"));
        }
        assert!(Pattern::parse("a.#.c").is_err());
    }

    #[test]
    fn a_pattern_covers_only_narrower_patterns() {
        assert!(covers("a.#", "a.*.c") && covers("a.*", "a.*") && covers("a.#", "a.>"));
        assert!(!covers("a.*", "a.#") && !covers("a.b", "a.*") && !covers("a.#", "#"));
    }
}
