//! The pace that a throttle shows, and its return to idle.

use std::iter::repeat_n;
use std::time::Duration;

use backoff_core::{ManualClock, SleepFn, Verdict, blocking};
use backoff_throttle::Throttle;

use crate::crowd::{Crowd, bucket};
use crate::scene::{LIMITED, ONCE, Scene, secs};

#[test]
fn pace_stays_near_what_is_sent_while_a_limit_holds_and_after_it_has_gone() {
    let (scene, mut limit, mut paces) = (Scene::default(), bucket(20.0, 20.0), Vec::new());
    Crowd::new(&scene, 50).run(repeat_n(1, 30_000), |it| {
        paces.push((it.at, scene.throttle.pace()));
        if it.at < 60.0 {
            limit(it.at, 1)
        } else {
            Ok(())
        }
    });
    for (at, pace) in &paces {
        // The workers could send 1,000 a second.
        let near = if (20.0..60.0).contains(at) {
            18.0..30.0
        } else {
            0.0..4000.0
        };
        assert!(near.contains(&pace.unwrap_or(0.0)), "{pace:?} at {at}");
    }
    assert_eq!(paces.last().unwrap().1, None);
}

#[test]
fn two_minutes_after_the_last_rejection_it_reads_no_clock_however_busy_it_is() {
    let (scene, mut limit) = (Scene::default(), bucket(5.0, 5.0));
    let crowd = Crowd::new(&scene, 3);
    crowd.run(repeat_n(1, 8000), |it| {
        if it.at < 10.0 {
            limit(it.at, 1)
        } else {
            Ok(())
        }
    });
    assert!(
        (130.0..180.0).contains(&crowd.seconds()),
        "{}",
        crowd.seconds()
    );
    let sleeper = SleepFn::new(|| unreachable!("read the clock"), |_| unreachable!("slept"));
    let call = blocking::retry_on(sleeper, ONCE, |_| Ok::<_, Verdict>(()));
    call.throttle(&scene.throttle).call().unwrap();
    assert_eq!(scene.throttle.held_until(), None);
}

#[test]
fn callers_return_from_a_hold_one_by_one_and_are_soon_all_through() {
    let scene = Scene::held_until(secs(7));
    let crowd = Crowd::new(&scene, 1000);
    crowd.run(repeat_n(1, 1000), |_| Ok(()));
    assert_eq!(crowd.count(..7.05, true), 1);
    assert!(crowd.seconds() < 10.0, "{}", crowd.seconds());
}

#[test]
fn no_clock_or_hint_makes_it_panic() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut any = move || match rng.u8(..8) {
        0 => Duration::ZERO,
        1 => Duration::MAX,
        2 => Duration::from_secs(rng.u64(..) >> rng.u32(..64)),
        _ => Duration::from_nanos(rng.u64(..) >> rng.u32(24..64)),
    };
    for _ in 0..2000 {
        let (mut clock, throttle) = (ManualClock::new(), Throttle::new());
        for step in 0..12 {
            // A fresh clock is one that went backwards.
            clock = if step == 8 { ManualClock::new() } else { clock };
            let policy = ONCE.max_retry_after(Duration::MAX).deadline(secs(1 << 30));
            let call = backoff_core::blocking::retry_on(clock.clone(), policy, |_| {
                clock.advance(any());
                (step % 3 == 1).then_some(()).ok_or(LIMITED.after(any()))
            });
            _ = call.throttle(&throttle).call();
            let pace = throttle.pace().unwrap_or(1.0);
            assert!(pace.is_normal() && pace > 0.0, "{pace}");
        }
    }
}
