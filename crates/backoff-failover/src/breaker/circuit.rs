//! A breaker's states, and what moves it between them. Time is an argument.

use std::time::Duration;

use super::ledger::{Ledger, Sign};
use super::thresholds::Thresholds;

/// This many probes in a row that meet a rate limit or a permanent error show a server that is up.
const ANSWERS_TO_CLOSE: u32 = 3;

/// What a [`Breaker`](super::Breaker) is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BreakerState {
    /// Attempts pass.
    Closed,
    /// Attempts are refused until the next probe is due.
    Open,
    /// It is open, and its latest probe is still running.
    HalfOpen,
}

impl BreakerState {
    /// `closed`, `open` or `half_open`. The names never change.
    #[must_use]
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Closed => "closed",
            Self::Open => "open",
            Self::HalfOpen => "half_open",
        }
    }
}

impl std::fmt::Display for BreakerState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.as_str())
    }
}

/// An attempt that was let through.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    /// The circuit's `changes` at the time. After another change, its result is ignored.
    changes: u64,
    /// Its place in the ledger, or among the probes.
    number: u64,
    pub(super) began: Duration,
    pub(super) is_committed: bool,
}

#[derive(Debug)]
pub(super) struct Circuit {
    phase: Phase,
    /// How often it has opened or closed.
    changes: u64,
    pub(super) times_opened: u64,
    /// When an attempt last got an answer, and about how long that usually takes.
    answered: Option<(Duration, Duration)>,
    /// How long the latest failure had lasted, if it came after its answer had begun.
    broke_after: Option<Duration>,
}

#[derive(Debug)]
enum Phase {
    Closed(Ledger),
    Open(Probing),
    /// An operator keeps it so, whatever attempts show.
    Forced {
        is_open: bool,
    },
}

#[derive(Debug)]
struct Probing {
    /// The next probe is due then, whatever has become of the last, so none can wedge it.
    due: Duration,
    probes: u32,
    is_running: bool,
    answers: u32,
    /// When the oldest probe whose answer is still arriving will have outlasted the failures.
    proven_at: Option<Duration>,
}

impl Circuit {
    pub(super) const fn new() -> Self {
        Self {
            phase: Phase::Closed(Ledger::new()),
            changes: 0,
            times_opened: 0,
            answered: None,
            broke_after: None,
        }
    }

    pub(super) const fn state(&self) -> BreakerState {
        match &self.phase {
            Phase::Closed(_) | Phase::Forced { is_open: false } => BreakerState::Closed,
            Phase::Open(probing) if probing.is_running => BreakerState::HalfOpen,
            Phase::Open(_) | Phase::Forced { is_open: true } => BreakerState::Open,
        }
    }

    pub(super) const fn is_forced(&self) -> bool {
        matches!(self.phase, Phase::Forced { .. })
    }

    pub(super) fn force(&mut self, is_open: bool) {
        self.enter(Phase::Forced { is_open });
    }

    pub(super) fn reset(&mut self) {
        self.enter(Phase::Closed(Ledger::new()));
    }

    fn enter(&mut self, phase: Phase) {
        let was_closed = self.state() == BreakerState::Closed;
        self.phase = phase;
        self.changes += 1;
        self.times_opened += u64::from(was_closed && self.state() != BreakerState::Closed);
    }

    /// How long until it lets an attempt through, unless it would now.
    pub(super) fn refuses_for(&mut self, now: Duration, set: &Thresholds) -> Option<Duration> {
        let probing = match &mut self.phase {
            Phase::Open(probing) => probing,
            Phase::Forced { is_open: true } => return Some(set.longest_pause),
            _ => return None,
        };
        // A clock that went back must not keep it open.
        probing.due = probing.due.min(now.saturating_add(set.longest_pause));
        probing.due.checked_sub(now).filter(|left| !left.is_zero())
    }

    /// Lets an attempt through. If the circuit is open, that is a probe.
    pub(super) fn begin(&mut self, is_repeat: bool, now: Duration, set: &Thresholds) -> Ticket {
        let number = match &mut self.phase {
            Phase::Closed(ledger) => ledger.begin(is_repeat),
            Phase::Forced { .. } => 0,
            Phase::Open(probing) => {
                probing.probes = probing.probes.saturating_add(1);
                probing.due = now.saturating_add(set.pause(probing.probes));
                probing.is_running = true;
                probing.probes.into()
            }
        };
        Ticket {
            changes: self.changes,
            number,
            began: now,
            is_committed: false,
        }
    }

    /// Whether an attempt that ran out of time had a fair chance: it was given longer than answers
    /// have been taking, and none came meanwhile.
    pub(super) fn has_hung(&self, ticket: Ticket, now: Duration) -> bool {
        let lasted = now.saturating_sub(ticket.began);
        let (answered_at, usual) = self.answered.unwrap_or_default();
        answered_at <= ticket.began && lasted > usual
    }

    /// The estimate at most halves or doubles at a time, so it follows the median and no outlier.
    fn note_answer(&mut self, ticket: Ticket, now: Duration) {
        let took = now
            .saturating_sub(ticket.began)
            .max(Duration::from_millis(1));
        let usual = self.answered.map_or(took, |(_, usual)| usual);
        self.answered = Some((now, took.clamp(usual / 2, usual.saturating_mul(2))));
    }

    /// An answer has begun. A probe has passed once it gets further than the failures did, which is
    /// now, unless they too had begun. The ledger waits to see how it ends.
    pub(super) fn commit(&mut self, ticket: &mut Ticket, now: Duration, set: &Thresholds) {
        self.note_answer(*ticket, now);
        ticket.is_committed = true;
        if let (Phase::Open(probing), true) = (&mut self.phase, ticket.changes == self.changes) {
            let outlast = |broke: Duration| broke.saturating_mul(2).max(set.first_pause);
            let needed = self.broke_after.map_or(Duration::ZERO, outlast);
            (probing.proven_at).get_or_insert(ticket.began.saturating_add(needed));
            self.close_if_proven(now);
        }
    }

    pub(super) fn close_if_proven(&mut self, now: Duration) -> &mut Self {
        if matches!(self.phase, Phase::Open(Probing { proven_at: Some(at), .. }) if at <= now) {
            self.reset();
        }
        self
    }

    pub(super) fn end(&mut self, ticket: Ticket, sign: Sign, now: Duration, set: &Thresholds) {
        if ticket.changes != self.changes {
            return;
        }
        match sign {
            Sign::Succeeded if !ticket.is_committed => self.note_answer(ticket, now),
            Sign::Failed => {
                self.broke_after = (ticket.is_committed).then(|| now.saturating_sub(ticket.began));
            }
            _ => {}
        }
        let next = match &mut self.phase {
            Phase::Closed(ledger) => ledger.end(ticket.number, sign, now, set).then(|| {
                Phase::Open(Probing {
                    due: now.saturating_add(set.first_pause),
                    probes: 0,
                    is_running: false,
                    answers: 0,
                    proven_at: None,
                })
            }),
            Phase::Open(probing) => {
                (probing.end(ticket, sign, now, set)).then(|| Phase::Closed(Ledger::new()))
            }
            Phase::Forced { .. } => None,
        };
        if let Some(next) = next {
            self.enter(next);
        }
    }
}

impl Probing {
    /// Whether the probe shows that the server is back. A slow one may, after later ones began.
    fn end(&mut self, probe: Ticket, sign: Sign, now: Duration, set: &Thresholds) -> bool {
        match sign {
            Sign::Answered => self.answers += 1,
            Sign::Failed => (self.answers, self.proven_at) = (0, None),
            _ => {}
        }
        if probe.number == u64::from(self.probes) {
            self.is_running = false;
            match sign {
                Sign::NotMade => (self.due, self.probes) = (probe.began, self.probes - 1),
                Sign::Answered => self.due = probe.began,
                // Not at once: callers that all give up on a hung server would each be a probe.
                Sign::Dropped => self.due = probe.began.saturating_add(set.first_pause),
                // Or else a lone caller, whose probe outlasted the pause, would make nothing but probes.
                Sign::Failed => self.due = self.due.max(now.saturating_add(set.first_pause)),
                Sign::Running | Sign::Succeeded => {}
            }
        }
        sign == Sign::Succeeded || self.answers == ANSWERS_TO_CLOSE
    }
}
