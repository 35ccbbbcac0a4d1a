//! What a seed turns on. Each run has its own mix, as a rare fault hides when everything happens at once.

use fastrand::Rng;
use postern_client::{Mode, Options};
use postern_core::{QueueRule, Settings};
use postern_protocol::Pattern;

use crate::broker::Setup;
use crate::letter::Line;

/// A safeguard to take away, to show that the checker would notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sabotage {
    /// The disk ignores syncs.
    Sync,
    /// A client is never told which of its requests were carried out.
    DuplicateCheck,
    /// The frames of a superseded link count as those of the new one.
    Fencing,
}

/// How often something happens, out of a million chances. 0 if this run goes without.
#[derive(Clone, Copy, Debug, Default)]
pub struct Odds(u32);

impl Odds {
    pub fn hit(self, rng: &mut Rng) -> bool {
        self.0 > 0 && rng.u32(..1_000_000) < self.0
    }
}

/// For each step of the world.
#[derive(Debug)]
pub struct Faults {
    pub cut: Odds,
    pub stall: Odds,
    pub half_death: Odds,
    pub client_crash: Odds,
    pub process_crash: Odds,
    pub power_cut: Odds,
    pub crash_in_write: Odds,
    pub failed_sync: Odds,
    pub full_disk: Odds,
    pub low_disk: Odds,
    pub stop: Odds,
    /// For each start.
    pub crash_in_recovery: Odds,
}

/// For each message, or each turn of a session.
#[derive(Debug)]
pub struct Habits {
    pub non_persistent: Odds,
    pub pipeline: Odds,
    pub priority: Odds,
    pub group: Odds,
    pub delay: Odds,
    pub expiry: Odds,
    pub dedup: Odds,
    pub chunked: Odds,
    pub topic: Odds,
    pub temporary: Odds,
    pub selector: Odds,
    pub listener: Odds,
    pub rollback: Odds,
    pub probe: Odds,
    pub browse: Odds,
    pub close_consumer: Odds,
    pub close_session: Odds,
    pub close_connection: Odds,
    pub stop: Odds,
    pub in_process: Odds,
}

#[derive(Debug)]
pub struct Plan {
    pub rng: Rng,
    pub sabotage: Option<Sabotage>,
    pub setup: Setup,
    pub options: Options,
    pub faults: Faults,
    pub habits: Habits,
    pub modes: Vec<Mode>,
    pub clients: usize,
    pub stormy_steps: u32,
    pub longest_step_ms: u64,
    pub longest_body_bytes: usize,
    /// Out of 10 turns of a session.
    pub sends: u8,
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Plan {
    pub fn new(seed: u64, sabotage: Option<Sabotage>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut odds = |percent: u8, most: u32| Odds(if rng.u8(..100) < percent { rng.u32(most / 8..most) } else { 0 });
        let faults = Faults {
            cut: odds(50, 20_000),
            stall: odds(40, 10_000),
            half_death: odds(40, 10_000),
            client_crash: odds(30, 8000),
            process_crash: odds(30, 6000),
            power_cut: odds(40, 6000),
            crash_in_write: odds(40, 8000),
            failed_sync: odds(20, 5000),
            full_disk: odds(15, 4000),
            low_disk: odds(15, 4000),
            stop: odds(25, 5000),
            crash_in_recovery: odds(50, 500_000),
        };
        let habits = Habits {
            non_persistent: odds(50, 700_000),
            pipeline: odds(60, 1_000_000),
            priority: odds(30, 500_000),
            group: odds(30, 900_000),
            delay: odds(25, 200_000),
            expiry: odds(25, 300_000),
            dedup: odds(30, 300_000),
            chunked: odds(3, 20_000),
            topic: odds(50, 500_000),
            temporary: odds(25, 200_000),
            selector: odds(40, 800_000),
            listener: odds(40, 800_000),
            rollback: odds(60, 400_000),
            probe: odds(50, 600_000),
            browse: odds(25, 40_000),
            close_consumer: odds(50, 60_000),
            close_session: odds(40, 20_000),
            close_connection: odds(30, 6000),
            stop: odds(25, 20_000),
            in_process: odds(25, 1_000_000),
        };
        let mut modes = vec![Mode::Transacted, Mode::Auto, Mode::Client, Mode::DupsOk, Mode::Individual];
        rng.shuffle(&mut modes);
        modes.truncate(rng.usize(1..=5));
        let options = Options {
            prefetch_bytes: pick(&mut rng, &[0, 1000, 20_000, 1 << 20]),
            call_timeout_ms: pick(&mut rng, &[1500, 8000]),
            connect_timeout_ms: 2000,
            ..Options::default()
        };
        Self {
            sabotage,
            setup: setup(&mut rng),
            options,
            faults,
            habits,
            modes,
            clients: rng.usize(2..=4),
            stormy_steps: rng.u32(200..1000),
            longest_step_ms: pick(&mut rng, &[2, 6, 20]),
            longest_body_bytes: pick(&mut rng, &[20, 300, 300, 3000]),
            sends: rng.u8(1..=5),
            rng,
        }
    }
}

fn setup(rng: &mut Rng) -> Setup {
    let on = |name: &str| Pattern::parse(name).expect("the pattern is well formed");
    let everywhere = QueueRule {
        max_deliveries: Some(pick(rng, &[0, 2, 3, 10])),
        redelivery_delay_ms: Some(10),
        max_redelivery_delay_ms: Some(crate::checker::LONGEST_BACK_OFF_MS),
        redelivery_keeps_order: Some(rng.u8(..4) > 0),
        expiry_queue: rng.bool().then(|| Line::DeadLetters.name().to_owned()),
        ..QueueRule::default()
    };
    let bounded = QueueRule {
        max_size_bytes: (rng.u8(..5) == 0).then_some(20_000),
        exclusive: Some(rng.u8(..5) == 0),
        ..QueueRule::default()
    };
    let patient = QueueRule { max_deliveries: Some(0), ..QueueRule::default() };
    let settings = Settings {
        rules: vec![(on(">"), everywhere), (on(Line::Bounded.name()), bounded), (on(Line::Solo.name()), patient)],
        cache_bytes: pick(rng, &[0, 30_000, 200_000, 32 << 20]),
        resume_window_ms: pick(rng, &[3000, 12_000]),
        resume_grace_ms: pick(rng, &[150, 2000, 2000]),
        ..Settings::default()
    };
    Setup {
        settings,
        segment_bytes: pick(rng, &[24 << 10, 64 << 10, 256 << 10]),
        slack_bytes: pick(rng, &[32 << 10, 128 << 10]),
    }
}
