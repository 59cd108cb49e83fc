//! A limit on attempts at once that nobody told the throttle about.
//!
//! It shows as rejections that twice begin at the same number running, with no success at that
//! number. The throttle then runs one fewer, and now and then tries more.

use std::time::Duration;

use super::super::seconds::{after, between};

/// The seconds before it first tries more. They double each time that fails.
const FIRST_WAIT: f64 = 1.0;
/// They stop at the time of a call, within these.
const LONGEST_WAIT: (f64, f64) = (10.0, 30.0);
/// The extra attempts double no faster than this, in seconds.
const SHORTEST_ROUND: f64 = 0.25;
/// After this many doublings the limit is taken to be gone.
const GONE: f64 = 20.0;

#[derive(Debug, Default)]
pub(super) struct Slots {
    /// The fewest that were running, itself included, when one of the latest rejections began.
    refused: Option<usize>,
    /// The most that the server has surely run at once, since those and just before them.
    accepted: [usize; 2],
    cap: Option<Cap>,
}

#[derive(Clone, Copy, Debug)]
struct Cap {
    slots: usize,
    /// What `slots` was before it last tried more.
    proven: usize,
    tries_at: Duration,
    wait: f64,
    round: f64,
    /// Whether the latest rejection came with slots to spare.
    doubted: bool,
}

impl Slots {
    pub(super) fn limit(&self, now: Duration) -> Option<usize> {
        let cap = self.cap?;
        if now < cap.tries_at {
            return Some(cap.slots);
        }
        let doublings = (between(cap.tries_at, now) / cap.round).floor();
        (doublings < GONE).then(|| cap.slots.saturating_add(doublings.exp2() as usize))
    }

    /// When there is room for one more than `running`, if none ends.
    pub(super) fn turn(&self, running: usize) -> Duration {
        match self.cap {
            Some(cap) if running >= cap.slots => {
                let extra = (running - cap.slots + 1) as f64;
                after(cap.tries_at, extra.log2().ceil().min(GONE) * cap.round)
            }
            _ => Duration::ZERO,
        }
    }

    pub(super) fn succeeded(&mut self, running: usize) {
        self.accepted[0] = self.accepted[0].max(running);
    }

    /// A rejection of an attempt from before the latest one that was acted on. Returns whether the
    /// cap explains it.
    pub(super) fn rejected_too(&mut self, running: usize) -> bool {
        self.refused = self.refused.map(|refused| refused.min(running));
        let Some(cap) = self.cap.as_mut().filter(|cap| running > cap.proven) else {
            return false;
        };
        cap.slots = cap.slots.min(running - 1);
        true
    }

    /// Whether the cap explains a rejection, as one of an attempt that tried for more.
    pub(super) fn explains(&mut self, running: usize, call_time: f64, now: Duration) -> bool {
        self.cap = self.cap.filter(|_| self.limit(now).is_some());
        let Some(cap) = &mut self.cap else {
            return false;
        };
        if running <= cap.slots {
            if std::mem::replace(&mut cap.doubted, true) || running == 1 {
                self.cap = None;
            }
            return false;
        }
        cap.wait = match running - 1 > cap.slots + cap.slots / 4 {
            true => FIRST_WAIT,
            false => (2.0 * cap.wait).min(call_time.clamp(LONGEST_WAIT.0, LONGEST_WAIT.1)),
        };
        (cap.proven, cap.slots, cap.doubted) = (cap.slots, running - 1, false);
        cap.tries_at = after(now, cap.wait);
        true
    }

    /// Whether a rejection that is to be acted on shows a limit on attempts at once.
    pub(super) fn reveals(&mut self, running: usize, lag: f64, now: Duration) -> bool {
        let accepted = self.accepted[0].max(self.accepted[1]);
        self.accepted = [0, self.accepted[0]];
        let earlier = self.refused.replace(running);
        let least = earlier.map(|earlier| (earlier.min(running), earlier.max(running)));
        let least = least.filter(|&(least, most)| most - least <= least / 8 && accepted < least);
        self.cap = least.filter(|&(least, _)| least > 1).map(|(least, _)| Cap {
            slots: least - 1,
            proven: accepted.max(least / 2),
            tries_at: after(now, FIRST_WAIT),
            wait: FIRST_WAIT,
            round: SHORTEST_ROUND.max(2.0 * lag),
            doubted: false,
        });
        self.cap.is_some()
    }
}

#[cfg(test)]
mod tests;
