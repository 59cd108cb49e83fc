//! One call's dealings with one target.

use std::time::Duration;

use backoff_core::gate::{Admission, Ask, Gates, Outcome, Report};
use backoff_core::{Clock, Gate, Stop, Verdict};

use crate::blame::Blame;
use crate::rest::Visit;
use crate::target::Station;

#[derive(Default)]
pub(super) struct Stay {
    passes: <Gates<'static> as Gate>::Pass,
    standing: Standing,
    /// How many of the call's attempts have failed here.
    pub(super) failures: u32,
    bar: Bar,
    /// What the running attempt's failure means, until its end is reported.
    blamed: Option<Blame>,
}

#[derive(Clone, Copy, Default)]
enum Standing {
    #[default]
    Outside,
    InLine,
    Attempting(Visit),
    /// It was chosen, but another of the call's gates keeps it waiting.
    Kept,
}

/// What the call's own failures here forbid.
#[derive(Clone, Copy, Default)]
enum Bar {
    #[default]
    None,
    /// The wait for a retry is about to be set, and the server gave a hint or did not.
    Failed {
        is_hinted: bool,
    },
    Until {
        end: Duration,
        is_hinted: bool,
    },
    Ever,
}

impl Stay {
    /// Whether the call may still go here, now or later.
    pub(super) const fn is_open(&self) -> bool {
        !matches!(self.bar, Bar::Ever)
    }

    pub(super) const fn is_kept(&self) -> bool {
        matches!(self.standing, Standing::Kept)
    }

    pub(super) const fn is_in_line(&self) -> bool {
        matches!(self.standing, Standing::InLine)
    }

    /// What is left of the call's own wait before a retry here.
    pub(super) fn wait_left(&self, now: Duration) -> Duration {
        match self.bar {
            Bar::Until { end, .. } => end.saturating_sub(now),
            _ => Duration::ZERO,
        }
    }

    pub(super) fn blame(&mut self, blame: Blame, verdict: Verdict) {
        self.blamed = Some(blame);
        let is_hinted = verdict.retry_after().is_some();
        self.bar = match blame {
            Blame::Mismatch | Blame::Rest(_) => Bar::Ever,
            Blame::Request | Blame::Target => Bar::Failed { is_hinted },
        };
    }

    /// Keeps the call away until `end`, or with `None` for good.
    pub(super) fn wait_until(&mut self, end: Option<Duration>) {
        if let Bar::Failed { is_hinted } = self.bar {
            self.bar = end.map_or(Bar::Ever, |end| Bar::Until { end, is_hinted });
        }
    }

    /// Ends a wait that is only the schedule's.
    pub(super) fn wake(&mut self) {
        if let Bar::Until {
            is_hinted: false, ..
        } = self.bar
        {
            self.bar = Bar::None;
        }
    }

    pub(super) fn admit(&mut self, station: &Station, ask: &Ask<'_>) -> Admission {
        let ask = ask.with_retry(self.failures > 0);
        let admission = self.ask_gates(station, &ask);
        match admission {
            Admission::Go => {}
            Admission::Refuse(_) => self.leave(station),
            _ => self.standing = Standing::InLine,
        }
        admission
    }

    fn ask_gates(&mut self, station: &Station, ask: &Ask<'_>) -> Admission {
        // A retry is reserved only now that it is known to come here.
        if ask.is_retry() && matches!(self.standing, Standing::Outside) {
            if let Err(stop) = station.gates.reserve(&mut self.passes, ask) {
                return Admission::Refuse(stop);
            }
        }
        let admission = station.gates.admit(&mut self.passes, ask);
        if admission != Admission::Go {
            return admission;
        }
        match station.rest.begin(ask.now()) {
            Ok(visit) => self.standing = Standing::Attempting(visit),
            // Another caller has just become the probe.
            Err(left) => {
                let clock = || ask.now();
                let not_made = Report::new(Outcome::NotMade, Some(&clock));
                station.gates.end(&mut self.passes, &not_made);
                return Admission::Refuse(Stop::Unavailable(left));
            }
        }
        Admission::Go
    }

    pub(super) fn commit(&mut self, station: &Station, clock: &dyn Clock) {
        station.gates.commit(&mut self.passes, clock);
        if let Standing::Attempting(visit) = self.standing {
            station.end_visit(visit, Outcome::Succeeded);
        }
    }

    pub(super) fn end(&mut self, station: &Station, report: &Report<'_>) {
        let Standing::Attempting(visit) = std::mem::take(&mut self.standing) else {
            return;
        };
        // An error that follows a whole stream is no failure.
        let has_failed = matches!(report.outcome(), Outcome::Failed(_));
        let (blamed, now) = (self.blamed.take().filter(|_| has_failed), report.now());
        // Core's verdict is the call's. Only after `Blame::Target` is it the target's too.
        let outcome = match blamed {
            Some(Blame::Mismatch | Blame::Rest(_)) => Outcome::Failed(Verdict::PERMANENT),
            _ => report.outcome(),
        };
        match outcome {
            Outcome::Failed(_) => self.failures = self.failures.saturating_add(1),
            Outcome::NotMade => self.standing = Standing::Kept,
            _ => {}
        }
        match blamed.zip(now) {
            Some((Blame::Rest(span), now)) => station.start_rest(visit, span, now),
            _ => station.end_visit(visit, outcome),
        }
        let clock = now.map(|now| move || now);
        let report = Report::new(outcome, clock.as_ref().map(|clock| clock as _));
        station.gates.end(&mut self.passes, &report);
    }

    pub(super) fn leave(&mut self, station: &Station) {
        self.standing = Standing::Outside;
        station.gates.leave(&mut self.passes);
    }
}
