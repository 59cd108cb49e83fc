mod orders;
mod rejections;
mod replay;

use std::time::Duration;

use super::{Counts, Handover, Lead, Levels};

const START: Duration = Duration::from_secs(100);
const LEADER: u64 = 7;

fn at(millis: u64) -> Duration {
    START + Duration::from_millis(millis)
}

fn paced(pace: f64) -> Handover {
    Handover {
        paces: [Some(pace), None],
        ..Handover::default()
    }
}

/// One that takes over at `START`, in a fleet that has had no success.
fn lead(from: Handover) -> Lead {
    Lead::new(0, LEADER, from, 0, START)
}

fn attempts(attempts: u64) -> Counts {
    Counts {
        attempts,
        cost: attempts,
        ..Counts::default()
    }
}

fn running(running: u64) -> Levels {
    Levels {
        running,
        ..Levels::default()
    }
}
