//! `check` and `hash-password`.

use std::fs;

use postern_client::Options;
use postern_protocol::Code;

use crate::client::Client;
use crate::process::{SERVE, Serving, run};

#[test]
fn check_passes_a_valid_file_and_makes_no_folder() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("postern.xml"), r#"<postern data="store"><space name="a"/></postern>"#).unwrap();
    assert_eq!(run(dir.path(), "check postern.xml", "").unwrap(), "postern.xml is valid\n");
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);
}

#[test]
fn check_names_the_line_of_a_mistake_or_the_file_that_is_missing() {
    let dir = tempfile::tempdir().unwrap();
    let xml = "<postern>\n<space>\n<queue name='q' max-delivery='3'/>\n</space>\n</postern>";
    fs::write(dir.path().join("postern.xml"), xml).unwrap();
    let said = run(dir.path(), "check postern.xml", "").unwrap_err();
    assert!(said.contains("postern.xml, line 3") && said.contains("did you mean 'max-deliveries'"), "{said}");
    assert!(run(dir.path(), "check absent.xml", "").unwrap_err().contains("absent.xml"));
}

#[test]
fn a_hash_from_hash_password_admits_that_password_alone() {
    let dir = tempfile::tempdir().unwrap();
    let hash = run(dir.path(), "hash-password", "open sesame\r\n").unwrap();
    assert!(!hash.contains("sesame"));
    let xml = format!(r#"<postern><user name="app" password-hash="{}" roles="app"/></postern>"#, hash.trim());
    fs::write(dir.path().join("postern.xml"), xml).unwrap();
    let broker = Serving::start(dir.path(), &format!("{SERVE} --config postern.xml"));
    let log_in = |password: &str| {
        let options = Options { user: Some("app".into()), password: Some(password.into()), ..Options::default() };
        Client::connect(broker.address, options).map(drop).map_err(|error| error.code)
    };
    assert_eq!(log_in("open sesame"), Ok(()));
    assert_eq!(log_in("open barley"), Err(Code::Security));
}

#[test]
fn hash_password_refuses_an_empty_password() {
    let dir = tempfile::tempdir().unwrap();
    let said = run(dir.path(), "hash-password", "\n").unwrap_err();
    assert!(said.contains("empty"), "{said}");
}
