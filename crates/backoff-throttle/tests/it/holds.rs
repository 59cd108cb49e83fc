//! What engages a throttle, and for how long it holds.

use std::time::Duration;

use backoff_core::{Policy, Reason, SleepFn, Stop, Verdict, blocking, retry_on};
use backoff_throttle::Throttle;

use crate::scene::{LIMITED, ONCE, Scene, ms, secs};

#[test]
fn an_idle_throttle_reads_no_clock_and_never_sleeps() {
    let throttle = Throttle::new();
    let sleeper = SleepFn::new(|| unreachable!("read the clock"), |_| unreachable!("slept"));
    let call = blocking::retry_on(sleeper.clone(), ONCE, |_| Ok::<_, Verdict>(7));
    assert_eq!(call.throttle(&throttle).call().unwrap(), 7);
    let retrier = blocking::Retrier::<_, Verdict, _>::on(sleeper, ONCE);
    retrier.throttle(&throttle).ready().unwrap();
}

#[test]
fn only_a_rate_limit_engages_it() {
    let scene = Scene::default();
    scene.begin().fail(Verdict::PERMANENT);
    let unavailable = Verdict::retry(Reason::ServerError).after(secs(5));
    scene.begin().fail(unavailable);
    assert_eq!(scene.throttle.held_until(), None);
    assert_eq!(scene.throttle.pace(), None);
    scene.begin().fail(LIMITED.after(secs(5)));
    assert_eq!(scene.throttle.held_until(), Some(secs(5)));
    assert!(scene.throttle.pace().is_some());
}

#[test]
fn a_first_attempt_waits_for_another_callers_hint() {
    let scene = Scene::default();
    scene.clock.advance(secs(100));
    scene.begin().fail(LIMITED.after(secs(5)));
    assert_eq!(scene.clock.block_on(scene.call(ONCE)).unwrap(), secs(105));
}

#[test]
fn a_late_hint_lengthens_a_hold_but_never_shortens_it() {
    let scene = Scene::default();
    let attempts = [(); 4].map(|()| scene.begin());
    let hints = [(5, 5), (2, 5), (9, 9), (0, 9)];
    for (attempt, (hint, held)) in attempts.into_iter().zip(hints) {
        attempt.fail(LIMITED.after(secs(hint)));
        assert_eq!(scene.throttle.held_until(), Some(secs(held)));
    }
}

#[test]
fn an_absurd_hint_holds_only_for_max_retry_after() {
    for hint in [secs(8), secs(86_400), Duration::MAX] {
        let scene = Scene::default();
        let attempt = scene.begin_under(ONCE.max_retry_after(secs(7)));
        attempt.fail(LIMITED.after(hint));
        assert_eq!(scene.clock.block_on(scene.call(ONCE)).unwrap(), secs(7));
    }
}

#[test]
fn a_policy_that_obeys_no_hint_still_pauses() {
    let scene = Scene::default();
    let attempt = scene.begin_under(ONCE.max_retry_after(Duration::ZERO));
    attempt.fail(LIMITED.after(secs(9)));
    let resumed = scene.clock.block_on(scene.call(ONCE)).unwrap();
    assert!((ms(10)..secs(1)).contains(&resumed), "{resumed:?}");
}

#[test]
fn an_imposed_hold_only_grows_and_no_policy_limits_it() {
    let scene = Scene::held_until(secs(100));
    scene.throttle.hold_until(secs(3600));
    scene.throttle.hold_until(secs(10));
    assert_eq!(scene.clock.block_on(scene.call(ONCE)).unwrap(), secs(3600));
}

#[test]
fn a_hold_that_ended_long_ago_costs_nothing() {
    let scene = Scene::default();
    scene.clock.advance(secs(200));
    scene.throttle.hold_until(secs(1));
    assert_eq!(scene.clock.block_on(scene.call(ONCE)).unwrap(), secs(200));
    assert_eq!(scene.throttle.held_until(), None);
}

#[test]
fn a_deadline_within_the_hold_stops_the_call_at_once() {
    for hold in [secs(5), Duration::MAX] {
        let scene = Scene::held_until(hold);
        let call = scene.call(ONCE.deadline(secs(5)));
        let stopped = scene.clock.block_on(call).unwrap_err();
        assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Deadline, 0));
        assert_eq!(scene.now(), Duration::ZERO);
    }
}

#[test]
fn waiting_spends_no_attempts() {
    let scene = Scene::held_until(secs(10));
    let mut attempts = Vec::new();
    let call = retry_on(scene.clock.clone(), Policy::DEFAULT, |attempt| {
        attempts.push((attempt.number(), scene.now().as_secs()));
        scene.throttle.hold_until(scene.now() + secs(10));
        async { Err::<(), _>(LIMITED.after(secs(1))) }
    });
    let stopped = scene.clock.block_on(call.throttle(&scene.throttle));
    assert_eq!(stopped.unwrap_err().stop(), Stop::Exhausted);
    assert_eq!(attempts, [(1, 10), (2, 20), (3, 30)]);
}

#[test]
fn a_retry_waits_out_its_own_backoff_when_the_throttle_would_let_it_go() {
    let scene = Scene::held_until(secs(1));
    let call = retry_on(scene.clock.clone(), Policy::DEFAULT, async |attempt| {
        let unavailable = Verdict::retry(Reason::ServerError).after(secs(5));
        (attempt.number() == 2)
            .then(|| scene.now())
            .ok_or(unavailable)
    });
    let succeeded_at = scene.clock.block_on(call.throttle(&scene.throttle));
    assert_eq!(succeeded_at.unwrap(), secs(6));
}
