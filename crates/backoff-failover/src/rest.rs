//! The gate that keeps all callers from a target whose quota is spent or whose key is bad.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use backoff_core::gate::{Admission, Ask, Outcome, Report};
use backoff_core::{Clock, Fault, Gate, Stop};

use crate::lock::lock;

/// A probe that was dropped is replaced this long after it began.
const AFTER_A_LOST_PROBE: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct Rest {
    #[cfg_attr(not(feature = "tracing"), expect(dead_code))]
    name: Arc<str>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    resting: Option<Resting>,
    /// How often a rest has begun or ended. An attempt from before the latest changes nothing.
    changes: u64,
}

#[derive(Clone, Copy, Debug)]
struct Resting {
    /// When the next probe is due, whatever has become of the last.
    due: Duration,
    span: Duration,
}

/// An attempt that was let through.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Admitted {
    changes: u64,
    began: Duration,
}

impl State {
    fn refuses_for(&mut self, now: Duration) -> Option<Duration> {
        let resting = self.resting.as_mut()?;
        // A clock that went back must not prolong it.
        resting.due = resting.due.min(now.saturating_add(resting.span));
        resting.due.checked_sub(now).filter(|left| !left.is_zero())
    }

    fn set(&mut self, resting: Option<Resting>) -> bool {
        let was_resting = std::mem::replace(&mut self.resting, resting).is_some();
        self.changes += 1;
        was_resting != resting.is_some()
    }
}

impl Rest {
    pub(crate) fn new(name: Arc<str>) -> Self {
        let state = Mutex::default();
        Self { name, state }
    }

    pub(crate) fn is_resting(&self) -> bool {
        lock(&self.state).resting.is_some()
    }

    pub(crate) fn refuses_for(&self, now: Duration) -> Option<Duration> {
        lock(&self.state).refuses_for(now)
    }

    pub(crate) fn lift(&self) {
        if lock(&self.state).set(None) {
            self.log(None);
        }
    }

    /// What an attempt's outcome does to the rest. Returns whether that began or ended.
    fn settle(&self, attempt: Admitted, outcome: Outcome, now: Duration) -> bool {
        let mut state = lock(&self.state);
        if state.changes != attempt.changes {
            return false;
        }
        match (rest_after(outcome), state.resting.as_mut(), outcome) {
            (Some(span), ..) => {
                let due = now.saturating_add(span);
                return state.set(Some(Resting { due, span }));
            }
            (_, None, _) => {}
            (.., Outcome::Succeeded) => return state.set(None),
            (.., Outcome::Failed(verdict)) if verdict.fault() != Fault::Local => {
                return state.set(None);
            }
            (_, Some(resting), Outcome::NotMade) => resting.due = attempt.began,
            (_, Some(resting), _) => resting.due = attempt.began.saturating_add(AFTER_A_LOST_PROBE),
        }
        false
    }

    #[cfg_attr(not(feature = "tracing"), expect(unused_variables))]
    fn log(&self, span: Option<Duration>) {
        #[cfg(feature = "tracing")]
        match (&*self.name, span) {
            (name, Some(span)) => tracing::warn!(target: "backoff", name, ?span, "target resting"),
            (name, None) => tracing::info!(target: "backoff", name, "target back"),
        }
    }
}

fn rest_after(outcome: Outcome) -> Option<Duration> {
    match outcome {
        Outcome::Failed(verdict) if verdict.fault() == Fault::Denied => {
            Some(verdict.retry_after().unwrap_or_default())
        }
        _ => None,
    }
}

impl Gate for Rest {
    type Pass = Option<Admitted>;

    /// During a rest, the attempt that it lets through is its one probe.
    fn admit(&self, pass: &mut Self::Pass, ask: &Ask<'_>) -> Admission {
        let (mut state, began) = (lock(&self.state), ask.now());
        if let Some(left) = state.refuses_for(began) {
            return Admission::Refuse(Stop::Unavailable(left));
        }
        if let Some(resting) = &mut state.resting {
            resting.due = began.saturating_add(resting.span);
        }
        let changes = state.changes;
        *pass = Some(Admitted { changes, began });
        Admission::Go
    }

    fn gauges(&self, _: &dyn Clock, show: &mut dyn FnMut(&'static str, f64)) {
        show("backoff_target_resting", u8::from(self.is_resting()).into());
    }

    /// Any output shows that the target serves this caller.
    fn commit(&self, pass: &mut Self::Pass, clock: &dyn Clock) {
        self.end(pass, &Report::new(Outcome::Succeeded, Some(clock)));
    }

    fn end(&self, pass: &mut Self::Pass, report: &Report<'_>) {
        let (Some(attempt), outcome) = (*pass, report.outcome()) else {
            return;
        };
        if self.settle(attempt, outcome, report.now().unwrap_or(attempt.began)) {
            self.log(rest_after(outcome));
        }
    }
}
