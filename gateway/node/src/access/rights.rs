//! What a connection may do in one space.

use postern_core::Right;
use postern_protocol::{Code, Destination, Error, Pattern, Result};

use super::Identity;

/// One `<allow>` rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allow {
    pub role: String,
    pub rights: Vec<Right>,
    /// `None` for every destination.
    pub on: Option<Pattern>,
}

impl Allow {
    fn grants(&self, right: Right) -> bool {
        self.rights.contains(&right) || (right == Right::Browse && self.rights.contains(&Right::Receive))
    }
}

/// The rules of one space, narrowed to one identity. A user has only what a rule grants, so a space
/// with no rules is closed to every user.
#[derive(Clone, Debug)]
pub struct Rights {
    identity: Identity,
    /// Where each right holds, in the order of [`Right::ALL`]. `None` means everywhere.
    scopes: [Option<Vec<Pattern>>; Right::ALL.len()],
}

impl Rights {
    pub fn of(identity: &Identity, allow: &[Allow]) -> Self {
        let scope = |right| {
            let roles = &identity.user()?.roles;
            let rules = allow.iter().filter(|rule| rule.grants(right) && roles.contains(&rule.role));
            rules.map(|rule| rule.on.clone()).collect()
        };
        Self { identity: identity.clone(), scopes: Right::ALL.map(scope) }
    }

    /// A wildcard destination needs one rule that covers all of it. Using a temporary one needs no
    /// rule, as the core lets only its own connection read or delete it.
    #[inline]
    pub fn check(&self, right: Right, destination: Destination<'_>) -> Result<()> {
        let Some(patterns) = &self.scopes[right as usize] else { return Ok(()) };
        let name = destination.bare_name();
        let is_exempt = destination.kind.is_temporary() && right != Right::Admin;
        if is_exempt || patterns.iter().any(|pattern| pattern.covers(name)) {
            return Ok(());
        }
        Err(self.refusal(right, destination))
    }

    #[cold]
    fn refusal(&self, right: Right, destination: Destination<'_>) -> Error {
        let (user, right, name) = (self.identity.name().unwrap_or_default(), right.name(), destination.bare_name());
        let (role, also) = match self.identity.user().and_then(|user| user.roles.first()) {
            Some(role) => (role.as_str(), ""),
            None => ("app", ", with roles=\"app\" on the <user>,"),
        };
        Code::Security.because(format!(
            "the user '{user}' lacks the right '{right}' on {destination}; \
             <allow role=\"{role}\" to=\"{right}\" on=\"{name}\"/> in the <space>{also} would grant it"
        ))
    }
}
