//! The breaker's rules, one attempt at a time. The simulator holds its targets under load.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Waker;
use std::time::Duration;

use backoff_core::blocking::retry_on;
use backoff_core::gate::{Admission, Ask, Outcome, Report};
use backoff_core::{Gate, ManualClock, Policy, Reason, Stop, Verdict};
use backoff_failover::Breaker;
use backoff_failover::BreakerState::{Closed, HalfOpen, Open};

use crate::ms;

type BreakerPass = <Breaker as Gate>::Pass;

const DOWN: Outcome = failed(Reason::ServerError);
const UP: Outcome = Outcome::Succeeded;
const PERMANENT: Outcome = Outcome::Failed(Verdict::PERMANENT);
const DROPPED: Outcome = Outcome::Abandoned(None);
const OUT_OF_TIME: Outcome = Outcome::Abandoned(Some(Stop::Deadline));

const fn failed(reason: Reason) -> Outcome {
    Outcome::Failed(Verdict::retry(reason))
}

#[derive(Default)]
struct Rig {
    breaker: Breaker,
    now: Cell<Duration>,
}

impl Rig {
    fn of(breaker: Breaker) -> Self {
        let now = Cell::default();
        Self { breaker, now }
    }

    fn opened() -> Self {
        let rig = Self::default();
        assert_eq!(rig.failures_to_open(), 8);
        rig
    }

    fn pass(&self, millis: u64) {
        self.now.set(self.now.get() + ms(millis));
    }

    fn ask(&self, pass: &mut BreakerPass) -> Admission {
        let (clock, waker) = (|| self.now.get(), || Waker::noop().clone());
        self.breaker.admit(pass, &Ask::new(&clock, &waker))
    }

    #[track_caller]
    fn begin(&self) -> BreakerPass {
        let mut pass = BreakerPass::default();
        assert_eq!(self.ask(&mut pass), Admission::Go);
        pass
    }

    fn end(&self, pass: &mut BreakerPass, outcome: Outcome) {
        let clock = || self.now.get();
        self.breaker.end(pass, &Report::new(outcome, Some(&clock)));
    }

    #[track_caller]
    fn calls(&self, count: u32, outcome: Outcome) {
        for _ in 0..count {
            self.end(&mut self.begin(), outcome);
        }
    }

    fn refuses_for(&self) -> Option<Duration> {
        self.breaker.refuses_for(&|| self.now.get())
    }

    fn failures_to_open(&self) -> usize {
        let closed = (0..5000).take_while(|_| self.breaker.state() == Closed);
        closed.inspect(|_| self.calls(1, DOWN)).count()
    }
}

#[test]
fn gauge_shows_the_state() {
    let shown = |rig: &Rig| {
        let mut gauges = Vec::new();
        (rig.breaker).gauges(&|| rig.now.get(), &mut |name, it| gauges.push((name, it)));
        gauges
    };
    assert_eq!(shown(&Rig::default()), [("backoff_breaker_state", 0.0)]);
    let rig = Rig::opened();
    assert_eq!(shown(&rig), [("backoff_breaker_state", 2.0)]);
    rig.pass(60_000);
    rig.begin();
    assert_eq!(shown(&rig), [("backoff_breaker_state", 1.0)]);
}

#[test]
fn open_breaker_refuses_at_once_and_says_until_when() {
    let rig = Rig::opened();
    rig.pass(300);
    let refusal = Admission::Refuse(Stop::Unavailable(ms(700)));
    assert_eq!(rig.ask(&mut BreakerPass::default()), refusal);
    assert_eq!((rig.breaker.state(), rig.breaker.times_opened()), (Open, 1));
}

#[test]
fn only_failures_of_an_unwell_server_count() {
    use Reason::*;
    for reason in [ServerError, Network, Timeout, StreamIncomplete, Other] {
        let rig = Rig::default();
        rig.calls(8, failed(reason));
        assert_eq!(rig.breaker.state(), Open, "{reason}");
    }
    let cancelled = Outcome::Abandoned(Some(Stop::Cancelled));
    let ignored = [failed(RateLimited), failed(Other), PERMANENT];
    for outcome in [DROPPED, cancelled, OUT_OF_TIME].into_iter().chain(ignored) {
        let rig = Rig::of(Breaker::new().ignoring(&[Other]));
        rig.calls(100, outcome);
        assert_eq!(rig.breaker.state(), Closed, "{outcome:?}");
    }
}

#[test]
fn each_outcome_takes_its_weight_from_the_failures_before_it() {
    let cases = [(1, UP, 3), (8, PERMANENT, 3), (8, DROPPED, 3)];
    for (count, outcome, more) in cases.into_iter().chain([(50, Outcome::NotMade, 1)]) {
        let rig = Rig::default();
        rig.calls(7, DOWN);
        rig.calls(count, outcome);
        rig.pass(60_000);
        assert_eq!(rig.failures_to_open(), more, "{outcome:?}");
    }
    let rig = Rig::default();
    rig.calls(7, DOWN);
    let _running = [rig.begin(), rig.begin(), rig.begin()];
    assert_eq!(rig.failures_to_open(), 4);
}

#[test]
fn heavy_traffic_rides_out_a_moment_of_failures() {
    for (answers, later, needed) in [(100, 0, 108), (100, 500, 44), (3000, 0, 1008)] {
        let rig = Rig::default();
        rig.calls(answers, UP);
        rig.pass(later);
        assert_eq!(rig.failures_to_open(), needed);
    }
    let rig = Rig::of(Breaker::new().ride_out(Duration::ZERO).min_failures(3));
    rig.calls(100, UP);
    assert_eq!(rig.failures_to_open(), 3);
}

#[test]
fn many_running_attempts_raise_the_bar() {
    for (running, needed) in [(7, 8), (8, 10), (23, 10), (24, 12), (1016, 22)] {
        let rig = Rig::default();
        let _running: Vec<_> = (0..running).map(|_| rig.begin()).collect();
        assert_eq!(rig.failures_to_open(), needed, "{running}");
    }
}

#[test]
fn failure_ratio_is_where_it_begins_to_open() {
    for (ratio, state) in [(0.2, Open), (0.3, Closed)] {
        let rig = Rig::of(Breaker::new().failure_ratio(ratio));
        for outcome in [UP, UP, UP, DOWN].into_iter().cycle().take(400) {
            if rig.breaker.state() == Closed {
                rig.calls(1, outcome);
                rig.pass(1000);
            }
        }
        assert_eq!(rig.breaker.state(), state);
    }
}

#[test]
fn batch_is_judged_whole_whether_its_failures_come_first_or_last() {
    for (failures_first, one_in, state) in [
        (true, 4, Closed),
        (true, 20, Closed),
        (false, 20, Closed),
        (true, 1, Open),
    ] {
        let rig = Rig::default();
        let mut batch: Vec<_> = (0..2000).map(|n| (n % one_in == 0, rig.begin())).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut batch);
        batch.sort_by_key(|(fails, _)| *fails != failures_first);
        for (fails, pass) in &mut batch {
            rig.pass(100);
            rig.end(pass, if *fails { DOWN } else { UP });
        }
        assert_eq!(rig.breaker.state(), state);
    }
}

#[test]
fn timeouts_from_an_outage_that_is_over_do_not_open_it() {
    let rig = Rig::default();
    let mut hung: Vec<_> = (0..50).map(|_| rig.begin()).collect();
    rig.calls(30, UP);
    rig.pass(30_000);
    hung.iter_mut().for_each(|pass| rig.end(pass, DOWN));
    assert_eq!(rig.breaker.state(), Closed);
}

#[test]
fn call_timeout_counts_only_if_answers_take_less_and_none_came_meanwhile() {
    for (lasts, other, state) in [
        (201, DROPPED, Open),
        (200, DROPPED, Closed),
        (5000, UP, Closed),
    ] {
        let rig = Rig::of(Breaker::new().min_failures(1).ride_out(Duration::ZERO));
        let mut answered = rig.begin();
        rig.pass(200);
        rig.end(&mut answered, UP);
        let (mut earlier, mut pass) = (rig.begin(), rig.begin());
        rig.pass(lasts);
        rig.end(&mut earlier, other);
        rig.end(&mut pass, OUT_OF_TIME);
        assert_eq!(rig.breaker.state(), state, "{lasts} ms, {other:?}");
    }
}

#[test]
fn one_call_needs_many_attempts_to_open_it_and_then_stops_without_waiting() {
    let (breaker, clock) = (Breaker::new(), ManualClock::new());
    let (policy, mut retries) = (Policy::DEFAULT.max_attempts(100), 0);
    let stopped = retry_on(clock, &policy, |_| Err::<(), _>(Reason::Network))
        .gate(&breaker)
        .on_retry(|_, _| retries += 1)
        .call()
        .unwrap_err();
    assert_eq!(stopped.stop(), Stop::Unavailable(ms(1000)));
    assert_eq!((stopped.attempts(), retries), (29, 28));
}

#[test]
fn probes_slow_down_whether_they_fail_or_hang() {
    for hangs in [false, true] {
        let rig = Rig::opened();
        for pause in [1000, 2000, 4000, 4000] {
            assert_eq!(rig.refuses_for(), Some(ms(pause)));
            rig.pass(pause);
            let mut probe = rig.begin();
            assert_eq!(rig.breaker.state(), HalfOpen);
            if !hangs {
                rig.end(&mut probe, DOWN);
                assert_eq!(rig.breaker.state(), Open);
            }
        }
        rig.pass(4000);
        rig.calls(1, UP);
        assert_eq!((rig.breaker.state(), rig.refuses_for()), (Closed, None));
        assert_eq!((rig.failures_to_open(), rig.breaker.times_opened()), (8, 2));
    }
}

#[test]
fn probe_that_says_nothing_is_soon_replaced() {
    let rig = Rig::opened();
    rig.pass(1000);
    rig.calls(5, Outcome::NotMade);
    rig.calls(1, DOWN);
    assert_eq!(rig.refuses_for(), Some(ms(2000)));
    rig.pass(2000);
    rig.calls(1, DROPPED);
    assert_eq!(rig.refuses_for(), Some(ms(1000)));
}

#[test]
fn probe_that_panics_does_not_wedge_it() {
    let (breaker, clock) = (Breaker::new().min_failures(1), ManualClock::new());
    let call = |operation: fn() -> Result<(), Reason>| {
        clock.advance(ms(1000));
        let call = retry_on(clock.clone(), &Policy::DEFAULT, |_| operation());
        call.gate(&breaker).call()
    };
    assert!(call(|| Err(Reason::Network)).is_err());
    assert!(catch_unwind(AssertUnwindSafe(|| call(|| panic!("a bug")))).is_err());
    assert_eq!(breaker.state(), Open);
    assert_eq!((call(|| Ok(())), breaker.state()), (Ok(()), Closed));
}

#[test]
fn three_answers_in_a_row_close_it_though_none_is_a_success() {
    let rig = Rig::opened();
    rig.pass(1000);
    rig.calls(2, PERMANENT);
    rig.calls(1, DOWN);
    rig.pass(4000);
    rig.calls(2, failed(Reason::RateLimited));
    assert_eq!(rig.breaker.state(), Open);
    rig.calls(1, PERMANENT);
    assert_eq!(rig.breaker.state(), Closed);
}

#[test]
fn results_from_before_a_change_do_not_undo_it() {
    let rig = Rig::of(Breaker::new().min_failures(1));
    let (mut old_success, mut old_failure) = (rig.begin(), rig.begin());
    rig.calls(1, DOWN);
    rig.end(&mut old_success, UP);
    assert_eq!(rig.breaker.state(), Open);
    rig.pass(1000);
    let mut slow_probe = rig.begin();
    rig.pass(2000);
    let mut later_probe = rig.begin();
    rig.end(&mut slow_probe, UP);
    let _running = [rig.begin(), rig.begin(), rig.begin()];
    rig.end(&mut old_failure, DOWN);
    rig.end(&mut later_probe, DOWN);
    assert_eq!(rig.breaker.state(), Closed);
}

#[test]
fn stream_closes_it_at_its_commit_and_counts_by_its_end() {
    let rig = Rig::opened();
    let stream = |outcome| {
        let mut pass = rig.begin();
        rig.breaker.commit(&mut pass, &|| rig.now.get());
        assert_eq!(rig.breaker.state(), Closed);
        rig.pass(60_000);
        rig.end(&mut pass, outcome);
    };
    rig.pass(1000);
    stream(UP);
    (0..20).for_each(|_| stream(OUT_OF_TIME));
    (0..8).for_each(|_| stream(failed(Reason::StreamIncomplete)));
    assert_eq!(rig.breaker.state(), Open);
}

#[test]
fn attempts_that_never_asked_can_open_it_but_not_close_it() {
    let rig = Rig::default();
    for outcome in [DOWN; 8].into_iter().chain([UP]) {
        let report = Report::new(outcome, Some(&Duration::default));
        rig.breaker.overhear(&mut BreakerPass::default(), &report);
    }
    assert_eq!(rig.breaker.state(), Open);
}

#[test]
fn clock_that_goes_back_does_not_keep_it_open() {
    let rig = Rig::of(Breaker::new().probe_after(ms(10), ms(50)));
    rig.pass(1_000_000);
    rig.failures_to_open();
    assert_eq!(rig.refuses_for(), Some(ms(10)));
    rig.now.set(Duration::ZERO);
    assert_eq!(rig.refuses_for(), Some(ms(50)));
    rig.pass(50);
    assert_eq!(rig.refuses_for(), None);
}

#[test]
fn bad_threshold_is_refused_by_name() {
    let (new, day, tick) = (Breaker::new, ms(86_400_000), Duration::from_nanos(1));
    let refused = [
        ("`failure_ratio`", new().try_failure_ratio(f64::NAN)),
        ("`failure_ratio`", new().try_failure_ratio(0.009)),
        ("`failure_ratio`", new().try_failure_ratio(1.0)),
        ("`min_failures`", new().try_min_failures(0)),
        ("`min_failures`", new().try_min_failures(1001)),
        ("`ride_out`", new().try_ride_out(day + tick)),
        ("`probe_after`", new().try_probe_after(ms(1) - tick, day)),
        ("`probe_after`", new().try_probe_after(ms(1), day + tick)),
        ("`probe_after`", new().try_probe_after(ms(2), ms(1))),
    ];
    for (name, result) in refused {
        assert!(result.unwrap_err().to_string().contains(name), "{name}");
    }
    let edges = new().failure_ratio(0.01).failure_ratio(0.99);
    let edges = edges.min_failures(1000).ride_out(day);
    assert!(edges.try_probe_after(day, day).is_ok());
    let panic = catch_unwind(|| new().min_failures(0)).unwrap_err();
    assert!(format!("{:?}", panic.downcast_ref::<String>()).contains("`min_failures`"));
}

#[test]
fn state_is_displayed_by_its_name() {
    assert_eq!(
        format!("{Closed} {Open:>5} {HalfOpen}"),
        "closed  open half_open"
    );
}
