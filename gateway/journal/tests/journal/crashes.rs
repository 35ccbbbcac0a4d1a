//! Seeded lives of a journal: work, then a crash, a power cut, a failed sync or a full disk, many times over.
//!
//! `JOURNAL_SEEDS=100000 cargo test --release -p postern-journal` runs more of them.

use fastrand::Rng;
use postern_journal::faulty::Disk;
use postern_journal::{Error, Journal, Mark, Options, verify};

use crate::fixture::{Stored, append, flush, load, share};

const LIVES: usize = 12;

struct Simulation {
    rng: Rng,
    disk: Disk,
    options: Options,
    /// All that may be on the disk, of which the first `confirmed` must be.
    appended: Vec<Stored>,
    confirmed: usize,
    /// The oldest segment must lie in this range: a drop that failed may have happened or not.
    oldest: (u32, u32),
    mark: Option<Mark>,
    syncs_work: bool,
}

impl Simulation {
    fn new(seed: u64) -> Simulation {
        let mut rng = Rng::with_seed(seed);
        let options = Options { segment_bytes: rng.u64(16..96) << 10 };
        Simulation {
            rng,
            disk: Disk::new(seed),
            options,
            appended: Vec::new(),
            confirmed: 0,
            oldest: (1, 1),
            mark: None,
            syncs_work: true,
        }
    }

    fn run(mut self) -> Result<(), String> {
        for _ in 0..LIVES {
            let faulty = self.plan_fault();
            match self.start()? {
                Ok(_) if self.syncs_work && !self.disk.is_synced() => {
                    return Err("the start relies on unsynced writes".into());
                }
                Ok(journal) => self.work(journal)?,
                Err(Error::Io { .. }) if faulty => {}
                Err(error) => return Err(format!("the start failed: {error}")),
            }
            self.disk.limit_size(None);
            if self.rng.bool() {
                self.disk.power_cut();
                self.mark = None;
            } else {
                self.disk.restart();
            }
            let report = verify(&self.disk);
            if !report.is_sound() && !matches!(report.failure, Some(Error::NoJournal { .. })) {
                return Err(format!("a crash was taken for damage: {report}"));
            }
        }
        self.start()?.map(drop).map_err(|error| format!("the last start failed: {error}"))
    }

    fn plan_fault(&mut self) -> bool {
        match self.rng.u8(..8) {
            // Few enough to strike during recovery.
            0 | 1 => self.disk.crash_after(self.rng.u64(..10)),
            2..=4 => self.disk.crash_after(self.rng.u64(..60)),
            5 => self.disk.fail_sync_after(self.rng.u64(..30)),
            6 => self.disk.limit_size(Some(self.disk.used_bytes() + self.rng.u64(..40_000))),
            _ => return false,
        }
        true
    }

    /// The outer error is a broken promise.
    fn start(&mut self) -> Result<Result<Journal, Error>, String> {
        if let Some(mark) = self.mark.take().filter(|_| self.rng.bool()) {
            match Journal::reopen(share(&self.disk), self.options.clone(), &mark) {
                Ok(None) => {}
                Ok(Some(journal)) => return Ok(Ok(journal)),
                Err(error) => return Ok(Err(error)),
            }
        }
        let (journal, replayed) = match load(share(&self.disk), self.options.clone()) {
            Ok(loaded) => loaded,
            Err(error) => return Ok(Err(error)),
        };
        let oldest = journal.janitor.oldest_segment();
        if !(self.oldest.0..=self.oldest.1).contains(&oldest) {
            return Err(format!("the oldest segment is {oldest}, outside {:?}", self.oldest));
        }
        let dropped = self.appended.partition_point(|it| it.address.segment() < oldest);
        if !self.appended[dropped..].starts_with(&replayed) {
            return Err(format!("replayed {replayed:?}, which is no prefix of {:?}", &self.appended[dropped..]));
        }
        if dropped + replayed.len() < self.confirmed {
            return Err(format!("lost the confirmed {:?}", &self.appended[dropped + replayed.len()..self.confirmed]));
        }
        // A replayed record may have been delivered, so it is as good as confirmed.
        (self.confirmed, self.appended, self.oldest) = (replayed.len(), replayed, (oldest, oldest));
        Ok(Ok(journal))
    }

    fn work(&mut self, mut journal: Journal) -> Result<(), String> {
        for _ in 0..self.rng.usize(..25) {
            let done = match self.rng.u8(..10) {
                0 => self.drop_some(&mut journal),
                1 => journal.janitor.prepare().map(drop),
                _ => self.write_batch(&mut journal),
            };
            match done {
                Ok(()) => {}
                Err(Error::Io { .. }) => return Ok(()),
                Err(error) => return Err(format!("the work failed: {error}")),
            }
        }
        if self.rng.bool() {
            self.mark = Some(journal.writer.close());
        }
        Ok(())
    }

    fn drop_some(&mut self, journal: &mut Journal) -> Result<(), Error> {
        let newest = journal.appender.segment();
        let through = self.rng.u32(self.oldest.0..=newest);
        self.oldest.1 = newest.min(through + 1);
        journal.janitor.drop_through(through)?;
        self.oldest.0 = self.oldest.1;
        Ok(())
    }

    /// Few sizes and contents, so that a batch often looks much like the torn one that it replaces.
    fn write_batch(&mut self, journal: &mut Journal) -> Result<(), Error> {
        for _ in 0..self.rng.usize(1..5) {
            let meta = vec![self.rng.u8(..3); [0, 50, 50, 50, 700][self.rng.usize(..5)]];
            let payload = vec![self.rng.u8(..3); [0, 0, 430, 430, 4014, 4014, 9000, 20_000][self.rng.usize(..8)]];
            self.appended.push(append(journal, &meta, &payload));
        }
        flush(journal)?;
        self.confirmed = self.appended.len();
        Ok(())
    }
}

#[test]
fn every_start_replays_a_prefix_that_includes_all_that_was_confirmed() {
    let seeds = std::env::var("JOURNAL_SEEDS").map_or(200, |seeds| seeds.parse().expect("JOURNAL_SEEDS is a number"));
    for seed in 0..seeds {
        if let Err(violation) = Simulation::new(seed).run() {
            panic!("seed {seed}: {violation}");
        }
    }
}

#[test]
fn the_simulation_notices_when_syncs_do_nothing() {
    let violations: Vec<_> = (0..100)
        .filter_map(|seed| {
            let simulation = Simulation { syncs_work: false, ..Simulation::new(seed) };
            simulation.disk.ignore_syncs();
            simulation.run().err()
        })
        .collect();
    assert!(violations.len() > 90);
    // Most are seen by the journal itself, as damage. The rest only the comparison with the list can see.
    assert!(violations.iter().any(|violation| violation.starts_with("lost the confirmed")));
}
