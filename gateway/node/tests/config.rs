//! Reading `postern.xml`.

use std::fs;

use postern_core::Right;
use postern_node::{Config, Listen, SpaceConfig, hash_password};
use postern_protocol::{Binding, Code, Result};
use tempfile::TempDir;

/// The example of the manual, so that it cannot go stale.
fn example() -> String {
    let page = include_str!("../../../docs/configuration.md");
    let xml = page.split("```xml").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    xml.trim().replace("$argon2id$…", &hash_password("secret").unwrap())
}

fn load_in(folder: &TempDir, xml: impl AsRef<[u8]>) -> Result<Config> {
    let file = folder.path().join("postern.xml");
    fs::write(&file, xml).unwrap();
    Config::load(&file)
}

fn load(xml: impl AsRef<[u8]>) -> Result<Config> {
    load_in(&TempDir::new().unwrap(), xml)
}

fn in_space(inner: &str) -> String {
    format!("<postern><space>\n{inner}\n</space></postern>")
}

fn space(inner: &str) -> SpaceConfig {
    load(in_space(inner)).unwrap().spaces.remove(0)
}

#[track_caller]
fn assert_refused(xml: &str, line: usize, cause: &str) {
    for xml in [xml.to_owned(), format!("\u{feff}{}", xml.replace('\n', "\r\n"))] {
        let error = load(&xml).expect_err(&xml);
        assert_eq!(error.code, Code::Configuration);
        assert!(error.text.contains(&format!("postern.xml, line {line}: ")) && error.text.contains(cause), "{error}");
    }
}

#[test]
fn an_empty_configuration_has_the_defaults_with_its_data_beside_it() {
    let folder = TempDir::new().unwrap();
    assert_eq!(
        load_in(&folder, "<postern/>").unwrap(),
        Config { data: folder.path().join("data"), ..Config::default() }
    );
    assert_eq!(load_in(&folder, "<postern data='/a/b'/>").unwrap().data.to_str(), Some("/a/b"));
}

#[test]
fn the_example_of_the_manual_is_read_in_full() {
    let folder = TempDir::new().unwrap();
    let config = load_in(&folder, example()).unwrap();
    assert_eq!(config.data, folder.path().join("store"));
    assert_eq!(config.listen, [Listen { address: "127.0.0.1:7670".into(), insecure: false }]);
    assert_eq!((&*config.users[0].name, &config.users[0].roles[..]), ("orders", &["app".to_owned()][..]));
    assert!(!format!("{config:?}").contains("argon2"));
    let space = &config.spaces[0];
    assert_eq!(space.allow[0].rights, [Right::Send, Right::Receive, Right::Create]);
    let policy = space.settings.policy("orders.new", false);
    assert_eq!((policy.max_deliveries, policy.redelivery_delay_ms, policy.max_size_bytes), (5, 2000, 10 << 30));
    assert_eq!(policy.dead_letter_queue, "orders.dead");
    let bindings: Vec<_> =
        space.settings.served_names.iter().map(|entry| (&*entry.name, entry.binding.clone())).collect();
    let expected = [
        ("jms/Factory", Binding::Factory { client_id: Some("branch-7".into()) }),
        ("jms/NewOrders", Binding::Queue("orders.new".into())),
        ("jms/Prices", Binding::Topic("prices".into())),
    ];
    assert_eq!(bindings, expected);
}

#[test]
fn the_way_that_an_editor_saves_the_file_changes_nothing() {
    let (folder, xml) = (TempDir::new().unwrap(), example());
    let clean = load_in(&folder, &xml).unwrap();
    for variant in [
        format!("\u{feff}<?xml version=\"1.0\" encoding=\"UTF-8\"?>\r\n{}\r\n\r\n", xml.replace('\n', "\r\n")),
        xml.replace('\n', "\n\n\t<!-- <queue/> & é -->").replace('"', "'"),
        xml.replace("\" ", " \"\n").replace("orders.#", "orders.&#35;").replace("10GiB", "10 GiB"),
    ] {
        assert_eq!(load_in(&folder, variant).unwrap(), clean);
    }
    let utf16: Vec<_> = "\u{feff}<postern/>".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(load(utf16).unwrap_err().text.contains("UTF-8"));
}

#[test]
fn every_setting_reaches_its_field() {
    let config = load(
        "<postern busy-poll='false'><space name='a' auto-create='false' cache-size='1MB'>
           <queue name='q' from-topic='t.>' max-deliveries='0' redelivery-delay='250ms' max-redelivery-delay='5m'
                  redelivery-keeps-order='false' expiry-queue='old' exclusive='true' last-value-key='k'/>
         </space></postern>",
    );
    let Config { busy_poll, spaces, .. } = config.unwrap();
    let (settings, policy) = (&spaces[0].settings, spaces[0].settings.policy("q", false));
    assert_eq!(
        (busy_poll, &*spaces[0].name, settings.auto_create, settings.cache_bytes),
        (false, "a", false, 1_000_000)
    );
    assert_eq!(settings.queues[0].from_topic.as_ref().unwrap().as_str(), "t.>");
    assert_eq!((policy.max_deliveries, policy.redelivery_delay_ms, policy.max_redelivery_delay_ms), (0, 250, 300_000));
    assert_eq!((policy.redelivery_keeps_order, policy.exclusive), (false, true));
    assert_eq!((policy.expiry_queue.as_deref(), policy.last_value_key.as_deref()), (Some("old"), Some("k")));
}

#[test]
fn an_exact_name_wins_over_patterns_and_a_later_pattern_over_an_earlier() {
    let rules = "<queue name='a.b' max-deliveries='1'/><queue match='#' max-deliveries='2' exclusive='true'/>
                 <queue match='a.*' max-deliveries='3'/>";
    let settings = space(rules).settings;
    assert_eq!(["a.b", "x", "a.c"].map(|name| settings.policy(name, false).max_deliveries), [1, 2, 3]);
    assert!(settings.policy("a.b", false).exclusive);
}

#[test]
fn destinations_named_under_jndi_are_declared_once() {
    let names = "<queue name='q'/><topic name='t'/><jndi>
                   <queue name='a' destination='q'/><queue name='b' destination='r?consumer.exclusive=true'/>
                   <topic name='t'/><topic name='u'/><topic name='all' destination='prices.#'/>
                 </jndi>";
    let settings = space(names).settings;
    assert_eq!(settings.queues.iter().map(|queue| &queue.name).collect::<Vec<_>>(), ["q", "r"]);
    assert_eq!(settings.topics, ["t", "u"]);
}

#[test]
fn an_unknown_name_gets_its_line_and_the_nearest_valid_one() {
    assert_refused(&in_space("<queu name='a'/>"), 2, "unknown element <queu> in <space>; did you mean 'queue'?");
    assert_refused(&in_space("<queue name='é'\n\nmax-delivery='1'/>"), 4, "did you mean 'max-deliveries'?");
    assert_refused(&in_space("<topic nmae='a'/>"), 2, "did you mean 'name'?");
    assert_refused(&in_space("<topic name='a'>\n<queue/></topic>"), 3, "none is allowed here");
    assert_refused(&in_space("<allow role='a' to='send recieve'/>"), 2, "did you mean 'receive'?");
}

#[test]
fn a_duplicate_is_refused_with_both_lines() {
    for twice in ["<queue name='a'/>", "<queue match='a.*'/>", "<topic name='a'/>", "<jndi><factory name='a'/></jndi>"]
    {
        assert_refused(&in_space(&format!("{twice}\n{twice}")), 3, "already given on line 2");
    }
    assert_refused(&in_space("<jndi><topic name='a'/>\n<queue name='a'/></jndi>"), 3, "the JNDI name 'a'");
    assert_refused("<postern><space/>\n<space name='Default'/></postern>", 2, "the space 'default'");
    assert_refused("<postern><listen/>\n<listen/></postern>", 2, "the address '127.0.0.1:7670'");
    assert_refused("<postern data='a'\ndata='b'/>", 2, "'data' twice");
    let user = format!("<user name='a' password-hash='{}'/>", hash_password("a").unwrap());
    assert_refused(&format!("<postern>{user}\n{user}</postern>"), 2, "the user 'a'");
}

#[test]
fn a_bad_value_is_refused_with_its_cause() {
    for (element, cause) in [
        ("<queue/>", "either 'name' or 'match'"),
        ("<queue name='a' match='b'/>", "either 'name' or 'match'"),
        ("<queue name=''/>", "empty"),
        ("<queue name='a.*'/>", "goes in 'match'"),
        ("<queue name='a,b'/>", "one name"),
        ("<queue match='a*'/>", "whole segment"),
        ("<queue match='#.a'/>", "must come last"),
        ("<queue match='a.*' from-topic='t'/>", "needs a queue with a 'name'"),
        ("<queue name='a' exclusive='yes'/>", "bad 'exclusive' on <queue>: 'yes' is neither true nor false"),
        ("<queue name='a' max-deliveries='-1'/>", "0 to 65535"),
        ("<queue name='a' redelivery-delay='100'/>", "with a unit"),
        ("<queue name='a' redelivery-delay='5M'/>", "over 30 days"),
        ("<queue name='a' redelivery-delay='1us'/>", "milliseconds"),
        ("<queue name='a' redelivery-delay='2s' max-redelivery-delay='1s'/>", "shorter"),
        ("<queue name='a' max-size='1,5GB'/>", "not a size"),
        ("<queue name='a' dead-letter-queue='a'/>", "back to itself"),
        ("<queue name='a' expiry-queue='b.#'/>", "is a pattern"),
        ("<allow to='send'/>", "needs the attribute 'role'"),
        ("<allow role='a b' to='send'/>", "one role"),
        ("<allow role='a' to=''/>", "no right"),
        ("<allow role='a' to='send' on=''/>", "empty"),
    ] {
        assert_refused(&in_space(element), 2, cause);
    }
    for name in ["", "..", "a/b", "-a", &"a".repeat(65)] {
        assert_refused(&format!("<postern><space name='{name}'/></postern>"), 1, "ASCII letters");
    }
}

#[test]
fn a_file_that_is_not_one_well_formed_element_is_refused() {
    assert_refused("", 1, "no <postern>");
    assert_refused("\n<broker/>", 2, "must be <postern>");
    assert_refused("<postern>\n<space>", 2, "<space> is never closed");
    assert_refused("<postern>\n<space>\n</postern>", 3, "well-formed");
    assert_refused("<postern>\n<space name='a", 2, "well-formed");
    assert_refused("<postern/>\n<postern/>", 2, "nothing can follow");
    assert_refused("<postern>\n\n  data</postern>", 3, "text is not allowed");
    assert_refused("<postern data=a/>", 1, "name=\"value\"");
    assert_refused("<postern data='a&b'/>", 1, "&amp;");
    assert_refused(&"<a>".repeat(100_000), 1, "too deep");
    assert!(Config::load(&TempDir::new().unwrap().path().join("absent.xml")).unwrap_err().text.contains("absent.xml"));
}

#[test]
fn a_password_in_place_of_a_usable_hash_is_refused_and_not_shown() {
    let good = hash_password("a").unwrap();
    for (attribute, cause) in [
        ("password-hash='hunter2'".to_owned(), "postern hash-password"),
        ("password='hunter2'".to_owned(), "did you mean 'password-hash'?"),
        (format!("password-hash='{}'", good.replace("argon2id", "argon2i")), "not an Argon2id hash"),
        (format!("password-hash='{}'", good.rsplit_once('$').unwrap().0), "not an Argon2id hash"),
        (format!("password-hash='{}'", good.replace("m=", "m=99")), "at most 256 MiB"),
    ] {
        let error = load(format!("<postern><user name='a' {attribute}/></postern>")).unwrap_err().text;
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn an_address_beyond_loopback_needs_insecure() {
    let resolve = |address: &str, insecure| Listen { address: address.into(), insecure }.resolve();
    for address in ["127.0.0.1:0", "[::1]:7670", "localhost:7670"] {
        assert!(resolve(address, false).unwrap().ip().is_loopback());
    }
    for address in ["0.0.0.0:7670", "[::]:7670"] {
        assert!(resolve(address, true).unwrap().ip().is_unspecified());
        assert_refused(&format!("<postern>\n<listen address='{address}'/></postern>"), 2, "insecure=\"true\"");
    }
    assert_refused("<postern><listen address='127.0.0.1'/></postern>", 1, "HOST:PORT");
}
