//! Passwords and rights.

use std::sync::LazyLock;
use std::thread;

use postern_core::Right::{self, Admin, Browse, Create, Receive, Send};
use postern_node::{Allow, Rights, User, Users, hash_password};
use postern_protocol::{Code, Destination, Kind, Pattern};

const PASSWORD: &str = "pässword 😀";

fn users(roles: &[&str]) -> Users {
    static HASH: LazyLock<String> = LazyLock::new(|| hash_password(PASSWORD).unwrap());
    let roles = roles.iter().map(|role| role.to_string()).collect();
    Users::new(&[User { name: "orders".into(), password_hash: HASH.clone(), roles }])
}

fn allow(role: &str, rights: &[Right], on: Option<&str>) -> Allow {
    Allow { role: role.into(), rights: rights.to_vec(), on: on.map(|on| Pattern::parse(on).unwrap()) }
}

fn rights(roles: &[&str], rules: &[Allow]) -> Rights {
    Rights::of(&users(roles).verify(Some("orders"), Some(PASSWORD)).unwrap(), rules)
}

fn granted(rights: &Rights, destination: Destination<'_>) -> Vec<Right> {
    Right::ALL.into_iter().filter(|right| rights.check(*right, destination).is_ok()).collect()
}

#[test]
fn a_hash_is_salted_argon2id_of_a_password_that_is_not_empty() {
    let hash = hash_password("a").unwrap();
    assert!(hash.starts_with("$argon2id$") && hash != hash_password("a").unwrap());
    assert_eq!(hash_password("").unwrap_err().code, Code::Configuration);
}

#[test]
fn with_no_users_anyone_has_every_right() {
    let users = Users::new(&[]);
    let identity = users.recall(None, None).unwrap();
    assert!(users.is_open() && identity.name().is_none());
    assert_eq!(users.verify(Some("any"), Some("thing")).unwrap(), identity);
    let rights = Rights::of(&identity, &[allow("app", &[Send], Some("a"))]);
    assert_eq!(granted(&rights, Destination::queue("b")), Right::ALL);
}

#[test]
fn only_a_verified_password_is_recalled() {
    let users = users(&[]);
    assert_eq!(users.recall(Some("orders"), Some(PASSWORD)), None);
    let identity = users.verify(Some("orders"), Some(PASSWORD)).unwrap();
    assert_eq!(identity.name(), Some("orders"));
    for (user, password) in
        [(Some("orders"), Some("wrong")), (Some("orders"), None), (Some("Orders"), Some(PASSWORD)), (None, None)]
    {
        assert_eq!(users.verify(user, password).unwrap_err().code, Code::Security);
        assert_eq!(users.recall(user, password), None);
    }
    assert_eq!(users.recall(Some("orders"), Some(PASSWORD)), Some(identity));
}

#[test]
fn an_unknown_user_is_refused_just_as_a_wrong_password_is() {
    let users = users(&[]);
    assert_eq!(
        users.verify(Some("nobody"), Some(PASSWORD)).unwrap_err(),
        users.verify(Some("orders"), Some("x")).unwrap_err()
    );
    assert_eq!(users.recall(Some("orders"), Some(PASSWORD)), None);
}

#[test]
fn logins_that_wait_their_turn_each_get_their_own_answer() {
    let users = &users(&[]);
    thread::scope(|scope| {
        for password in [PASSWORD, "wrong"].repeat(4) {
            scope.spawn(move || assert_eq!(users.verify(Some("orders"), Some(password)).is_ok(), password == PASSWORD));
        }
    });
}

#[test]
fn a_user_has_what_the_rules_of_its_roles_grant() {
    let rules = [
        allow("app", &[Send], Some("orders.#")),
        allow("audit", &[Receive], Some("orders.*")),
        allow("other", &Right::ALL, None),
    ];
    let rights = rights(&["app", "audit"], &rules);
    assert_eq!(granted(&rights, Destination::queue("orders.new?a=b.c")), [Send, Receive, Browse]);
    assert_eq!(granted(&rights, Destination::queue("orders.new.eu")), [Send]);
    assert_eq!(granted(&rights, Destination::queue("pay?orders.new")), []);
}

#[test]
fn a_wildcard_needs_a_rule_that_covers_all_of_it() {
    let rights = rights(&["app"], &[allow("app", &[Receive], Some("prices.*")), allow("app", &[Create], None)]);
    assert_eq!(granted(&rights, Destination::topic("prices.*")), [Receive, Browse, Create]);
    for wider in ["prices.#", "*.eu", ">"] {
        assert_eq!(granted(&rights, Destination::topic(wider)), [Create]);
    }
}

#[test]
fn a_space_with_no_rules_allows_only_the_use_of_temporary_destinations() {
    let rights = rights(&["app"], &[]);
    assert_eq!(granted(&rights, Destination::queue("a")), []);
    assert_eq!(
        granted(&rights, Destination { kind: Kind::TemporaryQueue, name: "a" }),
        [Send, Receive, Browse, Create]
    );
}

#[test]
fn a_refusal_gives_the_rule_that_would_lift_it() {
    let error = rights(&["shop"], &[]).check(Admin, Destination::queue("a.b")).unwrap_err();
    assert_eq!(error.code, Code::Security);
    assert!(error.text.contains(r#"<allow role="shop" to="admin" on="a.b"/>"#), "{error}");
    assert!(
        rights(&[], &[])
            .check(Send, Destination::queue("a"))
            .unwrap_err()
            .text
            .contains(r#"roles="app" on the <user>"#)
    );
}
