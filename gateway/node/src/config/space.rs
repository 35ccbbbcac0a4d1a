//! The `<space>` element, with its permissions and JNDI names.

use postern_core::{DeclaredQueue, QueueRule, Right, Settings};
use postern_protocol::{Binding, Destination, Result, ServedName, is_wildcard, spelling};

use super::queue::QueueConfig;
use super::values::{self, Checked};
use super::xml::{Element, distinct};
use crate::access::Allow;

#[derive(Clone, Debug, PartialEq)]
pub struct SpaceConfig {
    /// Safe as the name of a folder.
    pub name: String,
    pub settings: Settings,
    pub allow: Vec<Allow>,
}

impl Default for SpaceConfig {
    fn default() -> Self {
        Self { name: "default".to_owned(), settings: Settings::default(), allow: Vec::new() }
    }
}

impl SpaceConfig {
    pub(super) fn read(element: &Element<'_>) -> Result<Self> {
        let ([name, auto_create, cache_size, resume_window, resume_grace, dedup_window], [allow, queues, topics, jndi]) =
            element.open(
                ["name", "auto-create", "cache-size", "resume-window", "resume-grace", "dedup-window"],
                ["allow", "queue", "topic", "jndi"],
            )?;
        let defaults = Self::default();
        let mut queues = distinct(&queues, QueueConfig::read, |queue| format!("the queue '{}'", queue.on.as_str()))?;
        // The last rule wins, so exact names go after patterns. The sort keeps the order within each.
        queues.sort_by_key(|queue| !is_wildcard(queue.on.as_str()));
        let mut settings = Settings {
            auto_create: auto_create.read(values::flag)?.unwrap_or(defaults.settings.auto_create),
            cache_bytes: cache_size.read(values::size_bytes)?.unwrap_or(defaults.settings.cache_bytes),
            resume_window_ms: resume_window.read(values::delay_ms)?.unwrap_or(defaults.settings.resume_window_ms),
            resume_grace_ms: resume_grace.read(values::delay_ms)?.unwrap_or(defaults.settings.resume_grace_ms),
            dedup_window_ms: dedup_window.read(values::delay_ms)?.unwrap_or(defaults.settings.dedup_window_ms),
            topics: distinct(&topics, read_topic, |name| format!("the topic '{name}'"))?,
            ..defaults.settings
        };
        for QueueConfig { on, rule, declared } in queues {
            settings.queues.extend(declared);
            settings.rules.extend((rule != QueueRule::default()).then_some((on, rule)));
        }
        let jndi = read_jndi(&jndi)?;
        jndi.iter().for_each(|entry| declare(&entry.binding, &mut settings));
        settings.served_names = jndi;
        Ok(Self {
            name: name.read(values::space_name)?.unwrap_or(defaults.name),
            settings,
            allow: allow.into_iter().map(read_allow).collect::<Result<_>>()?,
        })
    }
}

fn read_topic(element: &Element<'_>) -> Result<String> {
    let ([name], []) = element.open(["name"], [])?;
    name.require(values::destination)
}

fn read_allow(element: &Element<'_>) -> Result<Allow> {
    let ([role, to, on], []) = element.open(["role", "to", "on"], [])?;
    let one_word = |text: &str| match values::words(text).eq([text]) {
        true => Ok(text.to_owned()),
        false => Err(format!("'{text}' must be one role; write an <allow> for each")),
    };
    Ok(Allow { role: role.require(one_word)?, rights: to.require(rights)?, on: on.read(values::pattern)? })
}

fn rights(text: &str) -> Checked<Vec<Right>> {
    let mut rights = Vec::new();
    for word in values::words(text) {
        let known = rights.len();
        rights.extend(Right::ALL.into_iter().filter(|right| word == "all" || word == right.name()));
        if rights.len() == known {
            let names = [&Right::ALL.map(Right::name)[..], &["all"]].concat();
            return Err(format!("unknown right '{word}'; {}", spelling::suggestion(word, &names)));
        }
    }
    if rights.is_empty() { Err("it names no right".to_owned()) } else { Ok(rights) }
}

fn read_jndi(sections: &[&Element<'_>]) -> Result<Vec<ServedName>> {
    let mut entries = Vec::new();
    for section in sections {
        let ([], children) = section.open([], ["factory", "queue", "topic"])?;
        entries.extend(children.concat());
    }
    distinct(&entries, read_served_name, |entry| format!("the JNDI name '{}'", entry.name))
}

fn read_served_name(element: &Element<'_>) -> Result<ServedName> {
    if element.name() == "factory" {
        let ([name, client_id], []) = element.open(["name", "client-id"], [])?;
        let binding = Binding::Factory { client_id: client_id.read(values::name)? };
        return Ok(ServedName { name: name.require(values::name)?, binding });
    }
    let ([name, destination], []) = element.open(["name", "destination"], [])?;
    let bind = |text: &str| match element.name() {
        "queue" => values::destination(Destination::queue(text).bare_name()).map(|_| Binding::Queue(text.to_owned())),
        _ => values::pattern(Destination::topic(text).bare_name()).map(|_| Binding::Topic(text.to_owned())),
    };
    let binding = destination.read(bind)?.map_or_else(|| name.require(bind), Ok)?;
    Ok(ServedName { name: name.require(values::name)?, binding })
}

fn declare(binding: &Binding, settings: &mut Settings) {
    match binding {
        Binding::Factory { .. } => {}
        Binding::Queue(name) => {
            let name = Destination::queue(name).bare_name();
            if !settings.queues.iter().any(|queue| queue.name == name) {
                settings.queues.push(DeclaredQueue { name: name.to_owned(), from_topic: None });
            }
        }
        Binding::Topic(name) => {
            let name = Destination::topic(name).bare_name();
            if !is_wildcard(name) && !settings.topics.iter().any(|topic| topic == name) {
                settings.topics.push(name.to_owned());
            }
        }
    }
}
