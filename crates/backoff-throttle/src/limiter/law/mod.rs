//! The control law: how fast to send, by what the server has accepted and rejected.
//!
//! It never asks what kind of server it faces. When rejections lead acceptances, it *cuts*: the pace
//! goes just under the rate [`estimate`], and then grows as a cubic of the time since, so it lingers
//! near a right estimate and soon outgrows a wrong one. A rejected attempt is refunded, so noise cannot
//! drag the pace down. While nothing is accepted, single probes go. Slow start bounds any pace.
//!
//! It is a pure state machine, and its times are in seconds.

mod allowance;
mod estimate;
mod hints;

use allowance::Allowance;
use estimate::{Estimator, MEMORY};
use hints::Hints;

use super::news::{Acceptance, Rejection};
use crate::usage::{Unit, Usage};

/// Rejections that lead acceptances by this many make a cut, and this many in a row mean that nothing
/// is being accepted. With fewer, noise would do both.
const RUN: f64 = 3.0;
/// A cut begins this far under the estimate. A limit with no depth loses about three times as much.
const DIP: f64 = 0.02;
/// A stray rejection ages the pace by this much, so that under noise it outgrows each cut sooner.
const PUSH: f64 = 0.05;
/// Slow start allows this many times the rate of acceptances, which must cover heavy noise.
const RAMP: f64 = 3.0;
/// Probes are apart by this share of the time refused, which bounds the time lost on reopening.
const PROBE: f64 = 0.1;
/// For this long after a rejection its caller is taken to be backing off, and still to want a turn.
const LINGER: f64 = 5.0;
/// The weight of one sample in a running mean, as in TCP's round-trip time.
const SMOOTH: f64 = 0.125;
/// How long a rejection may take, until some have been timed.
pub(super) const FIRST_LAG: f64 = 0.2;
/// Timers and clocks cannot be trusted to less than this.
const TICK: f64 = 0.01;
/// This long with no rejection ends the law. It outlasts a window of a minute.
const QUIET: f64 = 120.0;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub(super) struct Law {
    estimator: Estimator,
    allowance: Allowance,
    phase: Phase,
    cuts: u32,
    /// The time since the last cut, in units of `span`. The pace passes the estimate at 1.
    age: f64,
    span: f64,
    /// What the pace has allowed and nobody has used, in seconds at the estimated rate.
    credit: f64,
    /// What the server is taken to have had left of that, at the latest rejection.
    left: f64,
    /// Rejections less acceptances, and rejections in a row.
    lead: f64,
    run: f64,
    /// How long ago the latest of those in a row was sent.
    rejected_ago: f64,
    /// The time since a rejection at this pace was heard of, and since the last cut.
    since_rejection: f64,
    since_cut: f64,
    /// Twice the mean time of a rejection.
    lag: f64,
    /// For slow start: a fading count of acceptances, and how much of the next `lag` is taken.
    recent: f64,
    taken: f64,
    hints: Hints,
}

/// How attempts have fared since the last cut.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Phase {
    /// Nothing has been accepted for this long.
    Probing(f64),
    /// None at the new pace has been accepted yet.
    Starting,
    /// There has been no rejection since one was.
    Clean,
    #[default]
    Noisy,
}

impl Law {
    /// A server that has not `proved` that it accepts calls is believed at its first rejection.
    pub(super) fn new(has_proved: bool, in_flight: u64) -> Self {
        let lead = if has_proved { 0.0 } else { RUN - 1.0 };
        Self {
            allowance: Allowance::after(in_flight),
            estimator: Estimator::new(),
            lead,
            run: lead,
            lag: FIRST_LAG,
            ..Self::default()
        }
    }

    /// One that goes on from a pace that was learned elsewhere.
    pub(super) fn at(requests: f64, cost: f64) -> Self {
        Self {
            estimator: Estimator::at(requests, cost),
            phase: Phase::Clean,
            cuts: 1,
            age: 1.0,
            span: LINGER,
            ..Self::new(true, 0)
        }
    }

    /// `is_wanted` if somebody was waiting all that time.
    pub(super) fn advance(&mut self, elapsed: f64, is_wanted: bool) {
        let gain = self.gain();
        self.credit += gain * elapsed;
        match &mut self.phase {
            Phase::Probing(refused) => *refused += elapsed,
            // A pace that is twice as fast has its answer twice as soon.
            _ if self.cuts > 0 => self.grow(elapsed / self.span * gain.max(1.0)),
            _ => {}
        }
        let lingers = (LINGER - self.since_rejection).max(0.0).min(elapsed);
        (self.estimator).wanted_for(if is_wanted { elapsed } else { lingers });
        if is_wanted {
            self.recent *= (-elapsed / (RAMP * self.lag)).exp();
        }
        self.allowance.advance(elapsed);
        self.taken = (self.taken - elapsed).max(0.0);
        self.since_rejection += elapsed;
        self.since_cut += elapsed;
        self.rejected_ago += elapsed;
        self.hints.advance(elapsed);
    }

    /// How long until an attempt may begin, after `before`. It may be negative.
    pub(super) fn wait(&self, before: Usage, cost: u64, in_flight: u64) -> f64 {
        if self.cuts == 0 {
            return 0.0;
        }
        let slow_start = self.taken + (before.requests as f64 + 1.0) * self.step() - self.lag;
        let paced = match self
            .allowance
            .wait(in_flight.saturating_add(before.requests))
        {
            Some(wait) => wait.max(self.forecast(before, cost)),
            None => self.hold().unwrap_or(0.0),
        };
        slow_start.max(paced)
    }

    /// The part of that which acceptances would not shorten.
    pub(super) fn forecast(&self, before: Usage, cost: u64) -> f64 {
        let [before, own] = [before, Usage::of(cost)].map(|it| self.estimator.interval(it));
        let Phase::Probing(refused) = self.phase else {
            return (before + own - self.credit) / self.gain();
        };
        let pause = (PROBE * (refused - self.since_rejection)).min(MEMORY);
        let probe = pause.max(own - self.left) - self.since_rejection;
        probe.max(self.hold().unwrap_or(0.0)).max(0.0) + before
    }

    /// Counts attempts that began so long `ago`, or with a `sign` of -1 takes them back.
    pub(super) fn count(&mut self, usage: Usage, ago: f64, sign: f64) {
        if ago > self.since_cut {
            return;
        }
        self.credit -= sign * self.estimator.interval(usage);
        let taken = self.taken + sign * usage.requests as f64 * self.step();
        self.taken = taken.max(0.0).min(self.lag);
    }

    pub(super) fn accepted(&mut self, it: &Acceptance) {
        let (count, is_current) = (it.usage.requests as f64, it.cuts >= self.cuts);
        self.estimator.accepted(it);
        self.allowance.accepted(it.in_flight);
        self.hints.accepted(it.ago);
        self.recent += count;
        // In a fleet, news from one process can overtake older news from another.
        if self.is_probing() && it.ago > self.rejected_ago + TICK {
            return;
        }
        self.run = 0.0;
        if is_current || self.is_probing() {
            self.lead = (self.lead - count).max(0.0);
        }
        // Attempts from before the cut show that the server is open only if they lead again.
        if self.is_probing() && (is_current || self.lead == 0.0) {
            (self.phase, self.lead) = (Phase::Clean, 0.0);
            self.hints.lift();
        } else if self.phase == Phase::Starting && is_current {
            self.phase = Phase::Clean;
        }
    }

    /// Everyone is `held` for so long already, and the law's time stands still until then.
    pub(super) fn rejected(&mut self, it: &Rejection, held: f64) {
        if let Some(took) = it.took {
            // One that hung must not slow all the others.
            self.lag += SMOOTH * ((2.0 * took).min(RUN * self.lag).max(TICK) - self.lag);
        }
        if it.was_presumed {
            self.estimator.retract(it.cost);
        }
        let is_latest = self.run == 0.0 || it.ago < self.rejected_ago;
        self.rejected_ago = if is_latest { it.ago } else { self.rejected_ago };
        self.run += 1.0;
        self.hints.hear(it.hint);
        if it.cuts >= self.cuts {
            self.rejected_at_this_pace(it);
        } else if self.is_probing() {
            self.lead = (self.lead + 1.0).min(RUN);
        }
        if self.cuts > 0 && self.run >= RUN {
            self.probe();
            self.hints.obey(held);
        }
    }

    /// Everyone is held for so much `longer`, and is then to return one by one.
    pub(super) fn close(&mut self, longer: f64) {
        self.hints.shorten(longer);
        self.taken = 0.0;
        if self.cuts == 0 {
            self.cut(1);
        }
        (self.allowance, self.since_rejection) = (Allowance::default(), LINGER);
        self.cuts = self.cuts.saturating_add(u32::from(!self.is_probing()));
        self.probe();
    }

    /// From now on it has so great a share of the same server.
    pub(super) fn scale(&mut self, share: f64) {
        self.estimator.scale(share);
        self.allowance.scale(share);
        self.recent *= share;
    }

    pub(super) const fn cuts(&self) -> u32 {
        self.cuts
    }

    pub(super) const fn lag(&self) -> f64 {
        self.lag
    }

    pub(super) const fn hold(&self) -> Option<f64> {
        self.hints.hold()
    }

    pub(super) const fn is_probing(&self) -> bool {
        matches!(self.phase, Phase::Probing(_))
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.since_rejection >= QUIET && self.hold() <= Some(-QUIET)
    }

    /// How soon the pace will have grown enough to matter.
    pub(super) fn recheck(&self) -> Option<f64> {
        (self.cuts > 0 && !self.is_probing()).then(|| self.span / self.gain().min(RUN) / 4.0)
    }

    /// While nothing is accepted, how much longer a call that has `waited` should bear that: until its
    /// `retries` would have been spent on the longest pauses.
    pub(super) fn patience_left(&self, waited: f64, retries: u32) -> Option<f64> {
        let Phase::Probing(refused) = self.phase else {
            return None;
        };
        Some(QUIET.max(f64::from(retries) * self.hints.latest().max(MEMORY)) - refused.min(waited))
    }

    /// `None` once it has outgrown both the estimate and the callers.
    pub(super) fn pace(&self, unit: Unit, is_wanted: bool) -> Option<f64> {
        let most = (self.estimator.rate(Unit::Requests)? * self.step())
            .recip()
            .max(2.0);
        let gain = Some(self.gain()).filter(|gain| is_wanted || *gain < 2.0)?;
        Some(self.estimator.rate(unit)? * gain.min(most))
    }

    pub(super) fn most_in_flight(&self) -> Option<u64> {
        self.allowance.limit()
    }

    fn rejected_at_this_pace(&mut self, it: &Rejection) {
        let interval = self.estimator.interval(Usage::of(it.cost));
        (self.credit, self.left) = (self.credit + interval, interval / 2.0);
        self.since_rejection = 0.0;
        let was_allowed = (self.allowance).rejected(it.beside, self.is_probing(), self.span);
        if self.is_probing() {
            return;
        }
        self.estimator.rejected(it.cost);
        self.lead += 1.0;
        // Past the estimate, with no noise so far, one rejection is what was expected.
        let is_expected = self.phase == Phase::Clean && self.age >= 1.0;
        if is_expected || self.lead >= RUN {
            let is_first = self.cuts == 0;
            self.cut(it.cost);
            self.allowance.cut(it.beside, self.span);
            if is_first {
                self.probe();
            }
        } else {
            self.grow(PUSH);
            if self.phase == Phase::Clean && !was_allowed {
                self.phase = Phase::Noisy;
            }
        }
    }

    /// `cost` is that of the attempt that was rejected.
    fn cut(&mut self, cost: u64) {
        self.span = self.estimator.cut(cost, self.lag);
        self.left = self.estimator.interval(Usage::of(cost)) / 2.0;
        (self.phase, self.age, self.credit, self.lead) = (Phase::Starting, 0.0, self.left, 0.0);
        (self.cuts, self.since_cut) = (self.cuts.saturating_add(1), 0.0);
    }

    fn probe(&mut self) {
        if !self.is_probing() {
            (self.phase, self.lead) = (Phase::Probing(0.0), RUN);
        }
    }

    /// An estimate that is outgrown says less and less. This matters up to twice the estimate.
    fn grow(&mut self, age: f64) {
        let outgrown = |it: &Self| it.gain().clamp(1.0, 2.0);
        let before = outgrown(self);
        self.age = (self.age + age).min(DIP.recip());
        self.estimator.forget(before / outgrown(self));
    }

    /// The pace, over the estimate.
    fn gain(&self) -> f64 {
        (DIP * (self.age.powi(3) - 1.0)).min(20.0).exp()
    }

    /// The time between attempts that slow start allows.
    fn step(&self) -> f64 {
        self.lag / (1.0 + if self.is_probing() { 0.0 } else { self.recent })
    }
}
