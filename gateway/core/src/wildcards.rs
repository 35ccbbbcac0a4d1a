//! Values kept under patterns, so that a name finds those that cover it without trying the others.

use std::str::Split;

use rustc_hash::FxHashMap;

/// A tree with a level for each segment.
pub struct Wildcards<T> {
    value: Option<T>,
    children: FxHashMap<String, Self>,
}

impl<T> Default for Wildcards<T> {
    fn default() -> Self {
        Self { value: None, children: FxHashMap::default() }
    }
}

impl<T> Wildcards<T> {
    /// Changes what is kept under a pattern.
    pub fn update(&mut self, pattern: &str, change: impl FnOnce(&mut Option<T>)) {
        self.update_below(pattern.split('.'), change);
    }

    fn update_below(&mut self, mut segments: Split<'_, char>, change: impl FnOnce(&mut Option<T>)) {
        let Some(segment) = segments.next() else { return change(&mut self.value) };
        let child = self.children.entry(segment.to_owned()).or_default();
        child.update_below(segments, change);
        if child.value.is_none() && child.children.is_empty() {
            self.children.remove(segment);
        }
    }

    /// Adds the value of each pattern that covers a name.
    pub fn covering<'a>(&'a self, name: &str, found: &mut impl Extend<&'a T>) {
        if !self.children.is_empty() {
            self.covering_below(name.split('.'), found);
        }
    }

    fn covering_below<'a>(&'a self, mut segments: Split<'_, char>, found: &mut impl Extend<&'a T>) {
        found.extend(["#", ">"].iter().filter_map(|rest| self.children.get(*rest)?.value.as_ref()));
        let Some(segment) = segments.next() else { return found.extend(&self.value) };
        let literal = Some(segment).filter(|segment| !postern_protocol::is_wildcard(segment));
        for child in literal.into_iter().chain(["*"]).filter_map(|key| self.children.get(key)) {
            child.covering_below(segments.clone(), found);
        }
    }
}

#[cfg(test)]
mod tests {
    use postern_protocol::Pattern;

    use super::*;

    fn all_of(segments: &[&str]) -> Vec<String> {
        let mut names: Vec<String> = segments.iter().map(|segment| segment.to_string()).collect();
        for _ in 0..2 {
            let longer: Vec<_> =
                names.iter().flat_map(|name| segments.iter().map(move |last| format!("{name}.{last}"))).collect();
            names.extend(longer);
        }
        names.sort();
        names.dedup();
        names
    }

    #[test]
    fn a_name_finds_exactly_the_patterns_that_cover_it() {
        let patterns: Vec<_> =
            all_of(&["a", "b", "*", "#", ">"]).iter().filter_map(|text| Pattern::parse(text).ok()).collect();
        let mut tree = Wildcards::default();
        patterns.iter().for_each(|pattern| tree.update(pattern.as_str(), |value| *value = Some(pattern.as_str())));
        for name in all_of(&["a", "b", "c"]) {
            let mut found: Vec<&&str> = Vec::new();
            tree.covering(&name, &mut found);
            found.sort();
            let covering: Vec<_> =
                patterns.iter().filter(|pattern| pattern.covers(&name)).map(Pattern::as_str).collect();
            assert_eq!(found.into_iter().copied().collect::<Vec<_>>(), covering, "{name}");
        }
        patterns.iter().for_each(|pattern| tree.update(pattern.as_str(), |value| *value = None));
        assert!(tree.children.is_empty());
    }
}
