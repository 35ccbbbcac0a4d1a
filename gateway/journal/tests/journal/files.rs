//! The journal in a real folder.

use std::fs;
use std::path::Path;
use std::sync::{Arc, mpsc};

use postern_journal::{Error, Files, Journal, Options, salvage, verify};

use crate::fixture::{Stored, TINY, append, fill_until, load, write};

fn load_folder(folder: &Path, options: Options) -> Result<(Journal, Vec<Stored>), Error> {
    load(Arc::new(Files::open(folder)?), options)
}

fn folder_bytes(folder: &Path) -> u64 {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn a_folder_has_one_owner_until_every_part_is_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let reader = load_folder(folder.path(), TINY).unwrap().0.reader.clone();
    let error = Files::open(folder.path()).map(drop).unwrap_err();
    assert!(matches!(error, Error::Locked { .. }));
    assert!(error.to_string().starts_with(folder.path().to_str().unwrap()));
    drop(reader);
    Files::open(folder.path()).unwrap();
}

#[test]
fn a_new_folder_is_small_and_private() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("made/on/demand");
    write(&mut load_folder(&folder, Options::default()).unwrap().0, b"meta", b"payload");
    assert_eq!(folder_bytes(&folder), (1 << 20) + 8192);
    #[cfg(unix)]
    {
        let mode = |path: &Path| std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777;
        assert_eq!(mode(&folder), 0o700);
        assert!(fs::read_dir(&folder).unwrap().all(|entry| mode(&entry.unwrap().path()) == 0o600));
    }
}

#[test]
fn a_file_in_the_place_of_the_folder_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = Files::open(file.path()).map(drop).unwrap_err().to_string();
    assert!(error.starts_with(&format!("cannot make the folder {}", file.path().display())), "{error}");
}

#[test]
fn tools_make_nothing_where_there_is_no_journal() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path(), &folder.path().join("misspelt")] {
        assert!(matches!(Files::open_existing(path), Err(Error::NoJournal { .. })));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn other_files_in_the_folder_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let strangers = ["notes.txt", "7.segment", "0000000002.segment.bak", "0000000000.segment", "1.spare"];
    strangers.iter().for_each(|name| fs::write(folder.path().join(name), name).unwrap());
    let stored = fill_until(&mut load_folder(folder.path(), TINY).unwrap().0, 3);
    assert_eq!(load_folder(folder.path(), TINY).unwrap().1, stored);
    assert!(strangers.iter().all(|name| fs::read_to_string(folder.path().join(name)).unwrap() == *name));
}

#[test]
fn disk_use_follows_live_data_and_an_outsized_segment_is_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    let (mut journal, _) = load_folder(folder.path(), TINY).unwrap();
    let payload: Vec<u8> = (0..5_000_000).map(|byte: u32| (byte % 251) as u8).collect();
    let large = write(&mut journal, b"large", &payload);
    assert!(*journal.reader.read(&[large.wanted()])[0].as_ref().unwrap() == large.payload);
    for segment in [8, 10, 12, 20] {
        fill_until(&mut journal, segment);
        journal.janitor.drop_through(segment).unwrap();
        while journal.janitor.prepare().unwrap() {}
        assert!(folder_bytes(folder.path()) <= 4 * TINY.segment_bytes + 8192);
    }
}

#[test]
fn prewriting_goes_in_steps_and_a_half_made_spare_is_used() {
    let folder = tempfile::tempdir().unwrap();
    let (mut journal, mut stored) = load_folder(folder.path(), Options::default()).unwrap();
    while !journal.writer.wants_spare() {
        stored.push(write(&mut journal, b"meta", &[1; 100_000]));
    }
    assert!(journal.janitor.prepare().unwrap() && journal.janitor.prepare().unwrap());
    while journal.appender.segment() == 1 {
        stored.push(write(&mut journal, b"meta", &[1; 100_000]));
    }
    assert_eq!(folder_bytes(folder.path()), (3 << 20) + 8192);
    drop(journal);
    assert_eq!(load_folder(folder.path(), Options::default()).unwrap().1, stored);
}

#[test]
fn a_file_that_ends_inside_the_last_batch_has_a_torn_tail() {
    let folder = tempfile::tempdir().unwrap();
    let (mut journal, _) = load_folder(folder.path(), TINY).unwrap();
    let mut stored = vec![write(&mut journal, b"kept", b"payload")];
    let torn = write(&mut journal, b"torn", &[1; 10_000]);
    drop(journal);
    let segment = fs::File::options().write(true).open(folder.path().join("0000000001.segment")).unwrap();
    segment.set_len(torn.address.offset() + 5001).unwrap();

    stored.push(write(&mut load_folder(folder.path(), TINY).unwrap().0, b"next", b""));
    assert_eq!(load_folder(folder.path(), TINY).unwrap().1, stored);
    assert_eq!(fs::read_dir(folder.path().join("aside")).unwrap().count(), 1);
}

#[test]
fn a_damaged_file_is_named_and_salvaged_with_a_copy_kept() {
    let folder = tempfile::tempdir().unwrap();
    let mut stored = fill_until(&mut load_folder(folder.path(), TINY).unwrap().0, 2);
    let lost = stored.remove(stored.iter().position(|it| it.address.segment() == 2).unwrap());
    let path = folder.path().join("0000000002.segment");
    let mut bytes = fs::read(&path).unwrap();
    bytes[lost.address.offset() as usize + 100] ^= 1;
    fs::write(&path, &bytes).unwrap();

    let place = format!("{} is damaged at offset {}", path.display(), lost.address.offset());
    assert!(load_folder(folder.path(), TINY).map(drop).unwrap_err().to_string().starts_with(&place));
    let files = Files::open_existing(folder.path()).unwrap();
    assert!(verify(&files).to_string().starts_with(&place));
    assert_eq!(fs::read(&salvage(&files).set_aside[0]).unwrap(), bytes);
    assert_eq!(load(Arc::new(files), TINY).unwrap().1, stored);
}

#[test]
fn the_parts_work_from_different_threads() {
    let folder = tempfile::tempdir().unwrap();
    let (mut journal, _) = load_folder(folder.path(), TINY).unwrap();
    let mut batches = Vec::new();
    for number in 0..200 {
        let stored = append(&mut journal, &[number], &[number; 3000]);
        batches.push((journal.appender.take_batch().unwrap(), stored));
    }
    let last = batches[199].1.clone();
    let Journal { appender, mut writer, reader, mut janitor } = journal;
    let (to_reader, written) = mpsc::channel::<Stored>();
    let (to_janitor, read) = mpsc::channel::<u32>();
    std::thread::scope(|threads| {
        threads.spawn(move || {
            for (batch, stored) in batches {
                writer.write(batch).unwrap();
                to_reader.send(stored).unwrap();
            }
        });
        threads.spawn(move || {
            for stored in written {
                assert_eq!(reader.read(&[stored.wanted()]).remove(0).unwrap(), stored.payload);
                to_janitor.send(stored.address.segment()).unwrap();
            }
        });
        threads.spawn(move || {
            for segment in read {
                janitor.drop_through(segment - 1).unwrap();
                janitor.prepare().unwrap();
            }
        });
    });
    drop(appender);
    let (journal, replayed) = load_folder(folder.path(), TINY).unwrap();
    assert_eq!((journal.janitor.oldest_segment(), replayed.last()), (last.address.segment(), Some(&last)));
}
