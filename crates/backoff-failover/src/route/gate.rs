//! Which target each attempt goes to.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use backoff_core::gate::{Admission, Ask, Gates, Permit, Report, SharedGate};
use backoff_core::{Clock, Gate, Jitter, Policy, Quota, Stop};

use super::choice::Choice;
use super::delay::{Delay, LOOK_AGAIN, soonest};
use super::history::History;
use crate::breaker::BreakerState;
use crate::target::{Target, TargetGates};

/// What all the calls of a `Failover` share.
pub(crate) struct Targets<T> {
    pub(crate) list: Vec<Arc<Target<T>>>,
    /// Counts the choices, so that targets of one rank take turns.
    pub(crate) turns: AtomicU64,
}

impl<T> Targets<T> {
    /// The target that a route chose.
    pub(crate) fn at(&self, chosen: Option<u16>) -> &Arc<Target<T>> {
        &self.list[usize::from(chosen.expect("each attempt has passed its call's route"))]
    }
}

pub(crate) struct Route<T> {
    pub(crate) targets: Arc<Targets<T>>,
    pub(crate) choice: Choice,
    pub(crate) policy: Policy,
}

#[derive(Default)]
pub(crate) struct RoutePass {
    /// One for each target, once the call has asked.
    histories: Vec<History>,
    /// The place of the target that was last chosen, and whether that attempt is still in flight.
    chosen: usize,
    is_running: bool,
    /// When the wait for the retry was to end.
    wait_ends: Option<Duration>,
    /// Since when it has been waiting with every target down.
    stranded_at: Option<Duration>,
    /// How long it has waited before that, for retries or with every target down.
    waited: Duration,
}

impl RoutePass {
    fn count_wait(&mut self, wait: Duration) {
        self.waited = self.waited.saturating_add(wait);
    }
}

impl<T> Route<T> {
    fn gates(&self, place: usize) -> &TargetGates {
        &self.targets.list[place].gates
    }

    fn order(&self, pass: &RoutePass, now: Duration) -> Vec<usize> {
        (self.choice).order(&pass.histories, |place| self.gates(place), now)
    }

    /// How much longer the call will wait with every target down: what is left of the waits that its
    /// policy would make, and no more than for a hint.
    fn max_wait_left(&self, pass: &RoutePass, now: Duration) -> Duration {
        /// More retries than this are as good as no limit.
        const MANY: u32 = 1000;
        let longest = self.policy.get_max_retry_after();
        let allowed = match self.policy.get_max_retries() {
            Some(..MANY) => {
                let waits = self.policy.jitter(Jitter::None).waits();
                let all = waits.fold(Duration::ZERO, Duration::saturating_add);
                all.saturating_sub(pass.waited).min(longest)
            }
            _ => longest,
        };
        allowed.saturating_sub(now.saturating_sub(pass.stranded_at.unwrap_or(now)))
    }

    /// What a retry would be told, as far as is known without asking any gate.
    fn forecast(&self, pass: &RoutePass, now: Duration, time_left: Option<Duration>) -> Admission {
        let delay = |place: usize| {
            let known = Delay::known(self.gates(place), &pass.histories[place], now);
            let delay = known.unwrap_or(Delay::Held(Duration::ZERO));
            delay.within(time_left, self.max_wait_left(pass, now))
        };
        soonest(
            &self
                .order(pass, now)
                .into_iter()
                .map(delay)
                .collect::<Vec<_>>(),
        )
    }

    fn leave_all_but(&self, pass: &mut RoutePass, kept: &[usize]) {
        let histories = pass.histories.iter_mut().enumerate();
        (histories.filter(|(place, _)| !kept.contains(place)))
            .for_each(|(place, history)| history.leave(self.gates(place)));
    }
}

/// Asks one of `queues` targets for an attempt.
fn try_at(
    target: &TargetGates,
    history: &mut History,
    ask: &Ask<'_>,
    queues: usize,
) -> Option<Delay> {
    let now = ask.now();
    if let Some(delay) = Delay::known(target, history, now) {
        history.leave(target);
        return Some(delay);
    }
    // Callers stand in every queue, so each looks that many times as long as it is, and would
    // turn away a newcomer who has time. A hold is as long as it looks.
    let hold = (target.throttle.held_until()).map(|end| end.saturating_sub(now));
    let is_held_too_long = (hold.zip(ask.time_left())).is_some_and(|(hold, left)| hold >= left);
    let stretch = match history.is_queued() || is_held_too_long {
        true => 1,
        false => u32::try_from(queues).unwrap_or(u32::MAX),
    };
    let time_left = ask.time_left().map(|left| left.saturating_mul(stretch));
    Some(
        match history.admit(target, &ask.with_time_left(time_left)) {
            admission if admission.is_go() => return None,
            Admission::Wait(wait) => Delay::Held(wait),
            Admission::Queue { expected, ask_in } => Delay::Queued { expected, ask_in },
            Admission::Refuse(Stop::Unavailable(wait)) => Delay::Down(wait),
            Admission::Refuse(stop) => Delay::Refused(stop),
            _ => Delay::Held(LOOK_AGAIN),
        },
    )
}

impl<T> SharedGate for Route<T> {}

impl<T> Gate for Route<T> {
    type Pass = RoutePass;

    fn admit(&self, pass: &mut RoutePass, ask: &Ask<'_>) -> Admission {
        let now = ask.now();
        (pass.histories).resize_with(self.targets.list.len(), History::default);
        // Only `.wake_on` ends a wait early.
        if pass.wait_ends.take().is_some_and(|end| now < end) {
            pass.histories.iter_mut().for_each(History::wake);
        }
        let (order, mut delays) = (self.order(pass, now), Vec::new());
        if order.len() < pass.histories.len() {
            self.leave_all_but(pass, &order);
        }
        if !(0..pass.histories.len()).any(|place| self.choice.allows(place)) {
            return Admission::Refuse(Stop::Refused("`only` allows no target"));
        }
        for &place in &order {
            let target = self.gates(place);
            let Some(delay) = try_at(target, &mut pass.histories[place], ask, order.len()) else {
                (pass.chosen, pass.is_running) = (place, true);
                pass.count_wait(now.saturating_sub(pass.stranded_at.unwrap_or(now)));
                pass.stranded_at = None;
                let turn = self.targets.turns.fetch_add(1, Relaxed) + 1;
                target.last_turn.store(turn, Relaxed);
                self.leave_all_but(pass, &[place]);
                return Admission::GoTo(place as u16);
            };
            let max_wait = self.max_wait_left(pass, now);
            // Another's probe puts off the next, and may yet succeed. So a caller that has begun to
            // wait is not turned away while it has patience left.
            let delay = match delay {
                Delay::Down(wait) if pass.stranded_at.is_some() && !max_wait.is_zero() => {
                    Delay::Down(wait.min(max_wait))
                }
                delay => delay,
            };
            delays.push(delay.within(ask.time_left(), max_wait));
            if delay.is_about_to_end() {
                break;
            }
        }
        if (delays.iter()).all(|delay| matches!(delay, Delay::Down(_) | Delay::Refused(_))) {
            pass.stranded_at.get_or_insert(now);
        }
        soonest(&delays)
    }

    fn hear_reply(&self, pass: &mut RoutePass, quotas: &[Quota], clock: &dyn Clock) {
        let passes = &mut pass.histories[pass.chosen].passes;
        (self.gates(pass.chosen).all).hear_reply(passes, quotas, clock);
    }

    fn commit(&self, pass: &mut RoutePass, clock: &dyn Clock) {
        let passes = &mut pass.histories[pass.chosen].passes;
        self.gates(pass.chosen).all.commit(passes, clock);
    }

    fn detach(&self, pass: &mut RoutePass, clock: &dyn Clock) -> Option<Permit> {
        let passes = &mut pass.histories[pass.chosen].passes;
        self.gates(pass.chosen).all.detach(passes, clock)
    }

    fn end(&self, pass: &mut RoutePass, report: &Report<'_>) {
        pass.is_running = false;
        pass.histories[pass.chosen].end(self.gates(pass.chosen), report);
    }

    fn copy_history(&self, from: &mut RoutePass, to: &mut RoutePass) {
        (to.histories).resize_with(self.targets.list.len(), History::default);
        for (place, (from_here, to)) in from.histories.iter().zip(&mut to.histories).enumerate() {
            to.learn_from(from_here, from.is_running && from.chosen == place);
        }
        to.waited = to.waited.max(from.waited);
    }

    /// The policy's wait is for the target that failed, and is noted here. The call waits only for the soonest.
    fn divert(
        &self,
        pass: &mut RoutePass,
        ask: &Ask<'_>,
        wait: Option<Duration>,
    ) -> Option<Duration> {
        let (now, history) = (ask.now(), &mut pass.histories[pass.chosen]);
        let hint_is_too_long = wait.is_none() && history.is_eligible();
        history.stay_away_until(wait.map(|wait| now.saturating_add(wait)));
        let soonest = match self.forecast(pass, now, ask.time_left()) {
            Admission::Queue { expected, ask_in } if expected == ask_in => expected,
            // That is a better reason to stop than the one that `reserve` would give.
            Admission::Refuse(_) if hint_is_too_long => None,
            // It waits at the gate, where it sees a target come back.
            _ => Some(Duration::ZERO),
        };
        pass.count_wait(soonest.unwrap_or_default());
        pass.wait_ends = soonest.map(|soonest| now.saturating_add(soonest));
        // If that is the policy's own wait, nothing is diverted, and the wait keeps its cause.
        soonest.filter(|_| soonest != wait)
    }

    /// A target that has not been tried and is free now takes the retry, or else the throttle of the one
    /// that failed may pace it.
    fn covers_retry(&self, pass: &mut RoutePass, ask: &Ask<'_>) -> bool {
        let is_fresh = |place: usize| {
            let (target, history) = (self.gates(place), &pass.histories[place]);
            let wait = target.throttle.expected_wait(ask.cost(), &|| ask.now());
            history.failures == 0
                && !history.is_taken
                && target.down_for(ask.now()).is_none()
                && wait.is_zero()
        };
        self.order(pass, ask.now()).into_iter().any(is_fresh) || {
            let passes = &mut pass.histories[pass.chosen].passes;
            self.gates(pass.chosen).all.covers_retry(passes, ask)
        }
    }

    fn reserve(&self, pass: &mut RoutePass, ask: &Ask<'_>) -> Result<(), Stop> {
        match self.forecast(pass, ask.now(), ask.time_left()) {
            Admission::Refuse(stop) => Err(stop),
            _ => Ok(()),
        }
    }

    fn leave(&self, pass: &mut RoutePass) {
        self.leave_all_but(pass, &[]);
    }

    fn target(&self, number: u16) -> Option<(&str, &Gates<'static>)> {
        let target = &self.targets.list.get(usize::from(number))?.gates;
        Some((&target.name, &target.all))
    }

    fn gauges(&self, clock: &dyn Clock, show: &mut dyn FnMut(&'static str, f64)) {
        let targets = || self.targets.list.iter().map(|target| &target.gates);
        let open = targets().filter(|it| it.breaker.state() != BreakerState::Closed);
        let resting = targets().filter(|it| it.rest.is_resting());
        let now = clock.now();
        let held = targets().filter(|it| it.throttle.held_until().is_some_and(|end| end > now));
        show("backoff_failover_targets_open", open.count() as f64);
        show("backoff_failover_targets_resting", resting.count() as f64);
        show("backoff_failover_targets_held", held.count() as f64);
    }
}
