//! The budget's arithmetic. `backoff-simulator` has its loom model.

use std::panic::catch_unwind;
use std::thread;

use backoff_core::{Budget, ManualClock, Policy, Reason, Stop, Stopped, Verdict, blocking};

use crate::secs;

/// A call whose every attempt fails, with its number.
fn outage(budget: &Budget, policy: Policy) -> Stopped<u32> {
    let fail = |attempt: backoff_core::Attempt| Err::<(), _>(attempt.number());
    let call = blocking::retry_on(ManualClock::new(), policy, fail).any_error();
    call.budget(budget).detailed().call().unwrap_err()
}

fn succeed(budget: &Budget, times: u32) {
    for _ in 0..times {
        let call = blocking::retry_on(ManualClock::new(), Policy::DEFAULT, |_| Ok::<_, Reason>(()));
        call.budget(budget).call().unwrap();
    }
}

fn drain(budget: &Budget) -> u32 {
    outage(budget, Policy::DEFAULT.max_retries(1000)).attempts() - 1
}

#[test]
fn a_refused_retry_returns_the_real_error_and_a_first_attempt_is_never_refused() {
    let budget = Budget::new(3, 0.1);
    for (stop, error, left) in [
        (Stop::Exhausted, 3, 1),
        (Stop::Budget, 2, 0),
        (Stop::Budget, 1, 0),
    ] {
        let stopped = outage(&budget, Policy::DEFAULT);
        assert_eq!((stopped.stop(), stopped.error()), (stop, Some(&error)));
        assert_eq!(budget.available(), left);
    }
}

#[test]
fn successes_refill_it_by_the_ratio_up_to_the_capacity() {
    for (ratio, successes, retries) in [
        (0.1, 9, 0),
        (0.1, 10, 1),
        (0.1, 500, 5),
        (0.0, 500, 0),
        (2.5, 1, 2),
        (0.001, 1000, 1),
        (0.9994, 1, 0),
        (0.9996, 1, 1),
        (1000.0, 2, 5),
    ] {
        let budget = Budget::new(5, ratio);
        assert_eq!(drain(&budget), 5);
        succeed(&budget, successes);
        assert_eq!(drain(&budget), retries, "{successes} × {ratio}");
    }
}

#[test]
fn a_retry_that_another_rule_stops_costs_nothing() {
    let budget = Budget::new(3, 0.1);
    let late = outage(&budget, Policy::DEFAULT.deadline(secs(0)));
    let call = blocking::retry_on(ManualClock::new(), Policy::DEFAULT, |_| {
        Err::<(), _>(Verdict::PERMANENT)
    });
    assert_eq!(call.budget(&budget).call(), Err(Verdict::PERMANENT));
    assert_eq!((late.stop(), budget.available()), (Stop::Deadline, 3));
}

#[test]
fn it_is_exact_under_contention() {
    let budget = Budget::new(3000, 0.1);
    let retries: u32 = thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(|| drain(&budget)));
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    });
    assert_eq!((retries, budget.available()), (3000, 0));
}

#[test]
fn the_largest_budget_does_not_overflow() {
    let budget = Budget::new(4_000_000, 1000.0);
    outage(&budget, Policy::DEFAULT);
    succeed(&budget, 2);
    assert_eq!(budget.available(), 4_000_000);
}

#[test]
fn a_bad_setting_is_refused_by_name() {
    let ratios = [-0.1, 0.0009, 1000.1, f64::NAN, f64::INFINITY];
    let bad = ratios.map(|ratio| (1, ratio, "`ratio`"));
    for (capacity, ratio, name) in bad.into_iter().chain([(4_000_001, 0.1, "`capacity`")]) {
        let error = Budget::try_new(capacity, ratio).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
        let panic = catch_unwind(|| Budget::new(capacity, ratio)).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains(name));
    }
}

#[path = "../../src/gate/budget/balance.rs"]
mod balance;

/// Stands in for the atomic that `balance` uses, and records each write.
struct AtomicU32(std::cell::RefCell<Vec<u32>>);

impl AtomicU32 {
    fn fetch_update<O>(&self, _: O, _: O, change: impl Fn(u32) -> Option<u32>) -> Result<(), ()> {
        let mut values = self.0.borrow_mut();
        let changed = change(*values.last().unwrap()).ok_or(())?;
        values.push(changed);
        Ok(())
    }
}

#[test]
fn a_success_on_a_full_budget_writes_nothing() {
    let atomic = AtomicU32(vec![1000].into());
    balance::deposit(&atomic, 600, 1000);
    assert!(balance::withdraw(&atomic));
    (0..5).for_each(|_| balance::deposit(&atomic, 600, 1000));
    assert_eq!(atomic.0.into_inner(), [1000, 0, 600, 1000]);
}

#[test]
fn a_loop_of_ones_own_draws_on_it_and_repays_it() {
    let (budget, no_time) = (Budget::new(1, 0.5), || unreachable!("read the clock"));
    assert_eq!(budget.withdraw(&no_time), Ok(()));
    budget.deposit();
    assert_eq!(budget.withdraw(&no_time), Err(Stop::Budget));
    budget.deposit();
    assert_eq!(budget.withdraw(&no_time), Ok(()));
}

#[test]
fn time_refills_it_up_to_its_floor_on_any_clock() {
    const WRAP: u64 = (1 << 32) / 1000;
    for origin in [0, 1 << 30, WRAP - 200] {
        let budget = Budget::new(5, 0.0).floor(3, secs(30));
        let drain_at = |at: u64| {
            let clock = || secs(origin + at);
            (0..99)
                .take_while(|_| budget.withdraw(&clock).is_ok())
                .count()
        };
        let times = [100, 109, 110, 125, 130, 129, 101, 140, 1000, 1009];
        assert_eq!(times.map(drain_at), [5, 0, 1, 1, 1, 0, 0, 1, 3, 0]);
    }
}

#[test]
fn a_floor_lets_a_quiet_service_retry_after_an_outage() {
    let (budget, clock) = (Budget::new(2, 0.1).floor(2, secs(60)), ManualClock::new());
    let attempts = || {
        let fail = |_| Err::<(), _>(Reason::Network);
        let call = blocking::retry_on(clock.clone(), Policy::DEFAULT, fail);
        call.gate(&budget).call().unwrap_err().attempts()
    };
    assert_eq!([attempts(), attempts()], [3, 1]);
    clock.advance(secs(3600));
    assert_eq!([attempts(), attempts()], [3, 1]);
}

#[test]
fn a_bad_floor_is_refused_by_name() {
    let floor =
        |retries: u32, period| catch_unwind(|| Budget::new(2000, 0.1).floor(retries, period));
    for (retries, period, name) in [
        (0, secs(1), "at least 1"),
        (2001, secs(9), "`capacity`"),
        (1001, secs(1), "`period`"),
        (1, secs(86_401), "`period`"),
    ] {
        let error = Budget::new(2000, 0.1).try_floor(retries, period);
        assert!(error.unwrap_err().to_string().contains(name));
        let panic = floor(retries, period).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains(name));
    }
    assert!(floor(2000, secs(2)).is_ok() && floor(1, secs(86_400)).is_ok());
}

#[test]
fn try_builders_build_what_their_twins_do() {
    let tried = Budget::try_new(7, 0.25).and_then(|it| it.try_floor(2, secs(9)));
    let built = Budget::new(7, 0.25).floor(2, secs(9));
    assert_eq!(format!("{:?}", tried.unwrap()), format!("{built:?}"));
}
