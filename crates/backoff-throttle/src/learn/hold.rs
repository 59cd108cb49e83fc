//! When nobody may go, and what lifts that early.

use std::time::Duration;

use super::super::traffic::Number;

/// This many successes of attempts that began after a rejected one show that the server is open.
const LATER_SUCCESSES: u32 = 3;
/// A hint of this length that never varies is a stock answer, such as a window's length.
const LONG_HINT: Duration = Duration::from_secs(3);
/// This many successes are "plainly succeeding", beside one rejection.
pub(super) const PLAINLY: u32 = 8;

#[derive(Debug, Default)]
pub(super) struct Hold {
    /// By `hold_until`. Nothing lifts it.
    imposed: Option<Duration>,
    /// By rejections.
    learned: Option<Duration>,
    wave: Option<Wave>,
    hints: Hints,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Hints {
    #[default]
    None,
    /// Each was this, and whether it has been seen through to the end of a hold.
    Same(Duration, bool),
    Varied,
}

/// How the attempts fared that were running when a slowdown began.
#[derive(Clone, Copy, Debug)]
struct Wave {
    /// The earliest that was rejected.
    first: Number,
    rejected: u32,
    succeeded: u32,
    /// The successes that began after `first`.
    later: u32,
    /// Whether it came before calls were plainly succeeding.
    is_early: bool,
}

impl Hold {
    pub(super) fn until(&self) -> Option<Duration> {
        self.imposed.max(self.learned)
    }

    pub(super) fn imposed(&self) -> Option<Duration> {
        self.imposed
    }

    /// Returns whether the hold grew.
    pub(super) fn impose(&mut self, until: Duration) -> bool {
        let grew = Some(until) > self.until();
        self.imposed = self.imposed.max(Some(until));
        self.wave.take_if(|_| grew);
        grew
    }

    /// Returns whether the hold grew.
    pub(super) fn extend(&mut self, until: Duration) -> bool {
        let grew = Some(until) > self.until();
        self.learned = self.learned.max(Some(until));
        grew
    }

    pub(super) fn hinted(&mut self, hint: Duration, now: Duration) {
        self.hints = match self.hints {
            Hints::None => Hints::Same(hint, false),
            Hints::Same(same, again) if same == hint => {
                Hints::Same(hint, again || self.learned.is_some_and(|end| end <= now))
            }
            _ => Hints::Varied,
        };
    }

    /// The server's one hint, if that is a long stock answer and not the time that is left.
    pub(super) fn stock_hint(&self) -> Option<Duration> {
        match self.hints {
            Hints::Same(hint, true) if hint >= LONG_HINT => Some(hint),
            _ => None,
        }
    }

    pub(super) fn lift(&mut self, now: Duration) {
        self.learned = self.learned.min(Some(now));
    }

    pub(super) fn begin_wave(&mut self, first: Number, is_early: bool) {
        self.wave = Some(Wave {
            first,
            rejected: 1,
            succeeded: 0,
            later: 0,
            is_early,
        });
    }

    pub(super) fn rejected(&mut self, number: Option<Number>) {
        if let (None, Some(number)) = (self.wave, number) {
            self.begin_wave(number, false);
        } else if let Some(wave) = &mut self.wave {
            wave.rejected = wave.rejected.saturating_add(1);
            wave.first = number
                .filter(|n| n.precedes(wave.first))
                .unwrap_or(wave.first);
        }
    }

    pub(super) fn succeeded(&mut self, number: Number) {
        if let Some(wave) = &mut self.wave {
            wave.succeeded = wave.succeeded.saturating_add(1);
            wave.later = wave
                .later
                .saturating_add(wave.first.precedes(number).into());
        }
    }

    /// Whether the server went on accepting, so that its hints are not about everyone.
    pub(super) fn is_open(&self) -> bool {
        self.wave.is_some_and(|wave| {
            wave.later >= LATER_SUCCESSES
                || (wave.is_early && wave.rejected == 1 && wave.succeeded >= PLAINLY)
        })
    }

    /// Whether it accepted so much that there was nothing to slow down for.
    pub(super) fn was_false_alarm(&self) -> bool {
        let mostly =
            |wave: Wave| (wave.is_early && wave.rejected == 1) || wave.later / 3 >= wave.rejected;
        self.is_open() && self.wave.is_some_and(mostly)
    }
}

#[cfg(test)]
mod tests;
