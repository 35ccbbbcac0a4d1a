//! What the journal logs. It has a process to itself, because the log is global.

use std::sync::Arc;

use postern_journal::{Files, Journal, Options};

#[test]
fn a_torn_tail_is_logged_with_its_file_offset_and_copy() {
    let log = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).init();
    let folder = tempfile::tempdir().unwrap();
    let open = || Journal::open(Arc::new(Files::open(folder.path()).unwrap()), Options::default(), |_| Ok(())).unwrap();

    let mut journal = open();
    let address = journal.appender.append(&[1; 1000], None);
    journal.writer.write(journal.appender.take_batch().unwrap()).unwrap();
    drop(journal);
    let segment = folder.path().join("0000000001.segment");
    std::fs::File::options().write(true).open(&segment).unwrap().set_len(address.offset() + 512).unwrap();
    open();

    let copy = std::fs::read_dir(folder.path().join("aside")).unwrap().next().unwrap().unwrap().path();
    let logged = std::fs::read_to_string(log.path()).unwrap();
    for part in ["WARN", "cut a torn tail", segment.to_str().unwrap(), "8192", copy.to_str().unwrap()] {
        assert!(logged.contains(part), "{part} is not in {logged}");
    }
}
