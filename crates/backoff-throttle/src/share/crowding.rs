//! How many were running when an attempt was rejected.
//!
//! The replay knows that only roughly, and a limit on attempts at once is learned from exact
//! numbers. But near a limit that the members were keeping to, the number was that limit.

use std::time::Duration;

use super::super::seconds::between;

/// The seconds in which a new slot is heard of, claimed and filled.
const FILLING: f64 = 0.35;

#[derive(Debug, Default)]
pub(super) struct Crowding {
    /// The most that have lately run at once, and when.
    peak: (usize, Duration),
    limit: Option<usize>,
    /// The latest two raises of the limit, while it only rises: to what, and when.
    raises: [Option<(usize, Duration)>; 2],
}

impl Crowding {
    pub(super) fn ran(&mut self, running: usize, now: Duration) {
        if running >= self.peak.0 || between(self.peak.1, now) > FILLING {
            self.peak = (running, now);
        }
    }

    pub(super) fn limit_to(&mut self, limit: Option<usize>, now: Duration) {
        match (std::mem::replace(&mut self.limit, limit), limit) {
            (Some(old), Some(new)) if new > old => self.raises = [self.raises[1], Some((new, now))],
            (old, new) if old != new => self.raises = [None, None],
            _ => {}
        }
    }

    /// Quick attempts that arrive in one post overlap in the replay, but did not at the server.
    pub(super) fn most(&self) -> usize {
        self.peak.0 + 1
    }

    /// The limit that an attempt met, if about that many were `running` when it `began`.
    pub(super) fn reached(&self, running: usize, began: Duration) -> Option<usize> {
        let limit = match self.raises {
            [Some((earlier, _)), Some((_, at))] if between(at, began) < FILLING => earlier,
            _ => self.limit?,
        };
        (running.max(self.peak.0) + 1 + limit / 8 >= limit).then_some(limit)
    }
}

#[cfg(test)]
mod tests;
