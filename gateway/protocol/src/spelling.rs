//! Suggestions for misspelt names.

/// The known name that `name` most likely misspells, if any is close.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    known
        .into_iter()
        .map(|candidate| (strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The end of an error about an unknown name: the nearest known one, or else all of them.
pub fn suggestion(name: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean '{meant}'?"),
        None if known.is_empty() => "none is allowed here".to_owned(),
        None => format!("expected one of: {}", known.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_close_name_is_suggested_whatever_its_case() {
        assert_eq!(suggestion("CLIENTID", &["user", "clientID"]), "did you mean 'clientID'?");
        assert_eq!(suggestion("usre", &["user", "clientID"]), "did you mean 'user'?");
    }

    #[test]
    fn a_far_name_gets_the_whole_list() {
        assert_eq!(suggestion("zzz", &["user", "clientID"]), "expected one of: user, clientID");
    }
}
