//! The breaker as a gate: what each outcome says of the server, and the log of its changes.

use backoff_core::gate::{Admission, Ask, Outcome, Permit, Report};
use backoff_core::{Clock, Fault, Gate, Reason, Stop};

use super::circuit::{Circuit, Ticket};
use super::ledger::Sign;
use super::{Breaker, BreakerState};
use crate::lock::lock;

/// The [`Pass`](Gate::Pass) of a [`Breaker`].
#[derive(Debug, Default)]
pub struct BreakerPass {
    ticket: Option<Ticket>,
    has_failed: bool,
}

impl Gate for Breaker {
    type Pass = BreakerPass;

    fn gauges(&self, _: &dyn Clock, show: &mut dyn FnMut(&'static str, f64)) {
        let state = match self.state() {
            BreakerState::Closed => 0.0,
            BreakerState::HalfOpen => 1.0,
            BreakerState::Open => 2.0,
        };
        show("backoff_breaker_state", state);
    }

    fn admit(&self, pass: &mut BreakerPass, ask: &Ask<'_>) -> Admission {
        let (now, set) = (ask.now(), &self.thresholds);
        self.change(
            |circuit| match circuit.close_if_proven(now).refuses_for(now, set) {
                Some(left) => Admission::Refuse(Stop::Unavailable(left)),
                None => {
                    pass.ticket = Some(circuit.begin(pass.has_failed, now, set));
                    Admission::Go
                }
            },
        )
    }

    fn reserve(&self, _: &mut BreakerPass, ask: &Ask<'_>) -> Result<(), Stop> {
        if ask.is_hedge() && self.state() != BreakerState::Closed {
            return Err(Stop::Refused("a hedge is no probe"));
        }
        (self.refuses_for(&|| ask.now())).map_or(Ok(()), |left| Err(Stop::Unavailable(left)))
    }

    fn commit(&self, pass: &mut BreakerPass, clock: &dyn Clock) {
        if let Some(ticket) = &mut pass.ticket {
            let now = clock.now();
            self.change(|circuit| circuit.commit(ticket, now, &self.thresholds));
        }
    }

    fn detach(&self, pass: &mut BreakerPass, _: &dyn Clock) -> Option<Permit> {
        let (breaker, mut pass) = (self.handle(), std::mem::take(pass));
        Some(Permit::new(move |report| breaker.end(&mut pass, report)))
    }

    fn end(&self, pass: &mut BreakerPass, report: &Report<'_>) {
        let Some(ticket) = pass.ticket.take() else {
            return;
        };
        let now = report.now().unwrap_or(ticket.began);
        self.change(|circuit| {
            let sign = match report.outcome() {
                Outcome::Succeeded => Sign::Succeeded,
                Outcome::Failed(verdict) => self.sign_of(verdict.fault()),
                Outcome::NotMade => Sign::NotMade,
                _ if ticket.is_committed => Sign::Succeeded,
                Outcome::Abandoned(Some(Stop::Deadline)) if circuit.has_hung(ticket, now) => {
                    Sign::Failed
                }
                _ => Sign::Dropped,
            };
            pass.has_failed |= sign == Sign::Failed;
            circuit.end(ticket, sign, now, &self.thresholds);
        });
    }

    /// It is no probe, since it may have begun before the breaker opened.
    fn overhear(&self, pass: &mut BreakerPass, report: &Report<'_>) {
        if let Some(now) = report.now() {
            let mut circuit = self.circuit();
            pass.ticket = (circuit.state() == BreakerState::Closed)
                .then(|| circuit.begin(pass.has_failed, now, &self.thresholds));
        }
        self.end(pass, report);
    }
}

impl Breaker {
    fn sign_of(&self, fault: Fault) -> Sign {
        match fault {
            Fault::Server(it) if it != Reason::RateLimited && !self.ignored.contains(&it) => {
                Sign::Failed
            }
            Fault::Local => Sign::NotMade,
            _ => Sign::Answered,
        }
    }

    /// Runs `step`, and then with no lock held announces any change of state.
    pub(super) fn change<R>(&self, step: impl FnOnce(&mut Circuit) -> R) -> R {
        let mut circuit = self.circuit();
        let before = circuit.state();
        let result = step(&mut circuit);
        let after = circuit.state();
        drop(circuit);
        if before != after {
            self.announce(before, after);
        }
        result
    }

    fn announce(&self, before: BreakerState, after: BreakerState) {
        #[cfg(feature = "tracing")]
        {
            let (breaker, state) = (self.name(), after.as_str());
            match (before, after) {
                (BreakerState::Closed, _) => {
                    tracing::warn!(target: "backoff", breaker, state, "breaker opened");
                }
                (_, BreakerState::Closed) => {
                    tracing::info!(target: "backoff", breaker, state, "breaker closed");
                }
                _ => tracing::debug!(target: "backoff", breaker, state, "breaker probing"),
            }
        }
        let hooks = lock(&self.shared().hooks).clone();
        hooks.iter().for_each(|hook| hook(before, after));
    }
}
