//! The pace that a throttle learns. Each figure follows from the curve in `throttle/pace.rs`.

use std::time::Duration;

use backoff_core::{ManualClock, Throttle};

use crate::scene::{LIMITED, ONCE, Scene, ms, secs};

#[track_caller]
fn assert_pace(scene: &Scene, expected: f64) {
    let pace = scene.throttle.pace().expect("it is idle");
    let error = (pace / expected - 1.0).abs();
    assert!(error < 0.001, "the pace is {pace}, not {expected}");
}

/// Lets one caller through after `wait`, so that the pace is brought up to date.
fn pass_after(scene: &Scene, wait: Duration) {
    scene.clock.advance(wait);
    scene.begin();
}

fn hold_left(scene: &Scene) -> Duration {
    scene.throttle.held_until().unwrap() - scene.now()
}

/// Engages at 0 s with a hold until 5 s. From 8 s it sends 100 a second, and the attempt at 12 s
/// is rejected, after `lag`. That makes 402 attempts in 12 s.
fn bracketed(hint: Option<Duration>, lag: Duration) -> Scene {
    let scene = Scene::default();
    scene.begin().fail(LIMITED.after(secs(5)));
    scene.begin();
    pass_after(&scene, secs(3));
    (0..399).for_each(|_| pass_after(&scene, ms(10)));
    scene.clock.advance(ms(10));
    let attempt = scene.begin();
    scene.clock.advance(lag);
    attempt.fail(hint.map_or(LIMITED, |hint| LIMITED.after(hint)));
    scene
}

const FLOOR: f64 = 402.0 / 12.0;
const CEILING: f64 = 100.0 * 15.0 / 16.0;

fn climbed(rounds: f64) -> f64 {
    CEILING - (CEILING - FLOOR) * (1.0 - rounds / 10.0).powi(3)
}

#[test]
fn the_search_doubles_twice_a_second_until_it_sets_no_limit() {
    let scene = Scene::held_until(secs(7));
    scene.begin();
    assert_pace(&scene, 4.0);
    scene.begin();
    assert_eq!(scene.now(), ms(7250));
    for (wait, pace) in [(250, 8.0), (500, 16.0), (1250, 96.0), (6250, 524_288.0)] {
        pass_after(&scene, ms(wait));
        assert_pace(&scene, pace);
    }
    pass_after(&scene, ms(500));
    assert_eq!(scene.throttle.pace(), None);
}

#[test]
fn it_counts_on_for_a_minute_after_the_hold_and_is_then_idle() {
    let scene = Scene::held_until(secs(7));
    scene.begin();
    pass_after(&scene, ms(59_999));
    assert_eq!(scene.throttle.held_until(), Some(secs(7)));
    pass_after(&scene, ms(1));
    assert_eq!(scene.throttle.held_until(), None);
}

#[test]
fn a_longer_hold_sends_the_pace_back_to_the_floor_and_a_repeated_one_does_not() {
    let scene = Scene::held_until(secs(7));
    scene.begin();
    pass_after(&scene, secs(20));
    scene.throttle.hold_until(secs(7));
    assert_eq!(scene.throttle.pace(), None);
    scene.throttle.hold_until(secs(30));
    assert_pace(&scene, 4.0);
}

#[test]
fn it_climbs_from_the_accepted_rate_to_the_sent_rate_and_then_probes() {
    let scene = bracketed(Some(secs(2)), Duration::ZERO);
    scene.begin();
    assert_eq!(scene.now(), secs(14));
    assert_pace(&scene, FLOOR);
    for (wait, pace) in [
        (2, climbed(2.0)),
        (3, climbed(5.0)),
        (5, CEILING),
        (4, CEILING * 1.125),
        (4, CEILING * 2.0),
        (8, CEILING * 256.0),
    ] {
        pass_after(&scene, secs(wait));
        assert_pace(&scene, pace);
    }
    pass_after(&scene, secs(4));
    assert_eq!(scene.throttle.pace(), None);
}

#[test]
fn slow_rejections_slow_the_climb() {
    let scene = bracketed(Some(secs(1)), secs(3));
    scene.begin();
    pass_after(&scene, secs(12));
    assert_pace(&scene, climbed(2.0));
}

#[test]
fn time_under_a_hold_does_not_raise_the_pace() {
    let scene = bracketed(Some(secs(1)), Duration::ZERO);
    scene.begin();
    scene.throttle.hold_until(secs(500));
    scene.begin();
    assert_pace(&scene, FLOOR);
}

#[test]
fn the_accepted_rate_is_measured_from_the_previous_rejection() {
    let scene = bracketed(Some(secs(1)), Duration::ZERO);
    scene.begin();
    (0..9).for_each(|_| pass_after(&scene, ms(100)));
    scene.clock.advance(ms(100));
    scene.begin().fail(LIMITED.after(secs(1)));
    assert_pace(&scene, 11.0 / 2.0);
    // It sent only 10 a second, but one rejection does no more than halve the ceiling.
    scene.begin();
    pass_after(&scene, secs(10));
    assert_pace(&scene, CEILING / 2.0);
}

#[test]
fn the_sent_rate_is_that_of_the_last_quarter_second_or_so() {
    let scene = Scene::held_until(Duration::ZERO);
    scene.begin();
    pass_after(&scene, ms(750));
    scene.clock.advance(ms(150));
    scene.begin().fail(LIMITED.after(secs(1)));
    scene.begin();
    pass_after(&scene, secs(10));
    let after = |sent: f64, gap: f64| (sent * 0.25 + 1.0) / (0.25 + gap);
    assert_pace(&scene, after(after(4.0, 0.75), 0.15) * 15.0 / 16.0);
}

#[test]
fn rejections_from_before_a_slowdown_do_not_slow_it_again() {
    let scene = bracketed(Some(secs(1)), Duration::ZERO);
    (0..100).for_each(|_| drop(scene.begin()));
    let [first, second, third] = [(); 3].map(|()| scene.begin());
    first.fail(LIMITED);
    let (pace, held) = (scene.throttle.pace(), scene.throttle.held_until());
    second.fail(LIMITED);
    scene.begin();
    third.fail(LIMITED);
    assert_eq!(scene.throttle.pace(), pace);
    assert_eq!(scene.throttle.held_until(), held);
}

#[test]
fn a_hold_that_was_too_short_halves_the_floor_and_keeps_the_ceiling() {
    let scene = bracketed(Some(secs(1)), Duration::ZERO);
    for divisor in [2.0, 4.0, 8.0, 16.0, 32.0, FLOOR, FLOOR] {
        scene.begin().fail(LIMITED.after(secs(1)));
        assert_pace(&scene, FLOOR / divisor);
    }
    scene.begin();
    assert_eq!(scene.now(), secs(20), "each hint was obeyed exactly");
    pass_after(&scene, secs(10));
    assert_pace(&scene, CEILING);
}

#[test]
fn without_hints_the_pause_is_a_quarter_of_the_time_refused() {
    let scene = bracketed(None, Duration::ZERO);
    assert_eq!(hold_left(&scene), ms(250));
    for _ in 0..40 {
        scene.begin().fail(LIMITED);
        let quarter = (scene.now() - secs(12)) / 4;
        assert_eq!(hold_left(&scene), quarter.clamp(ms(250), secs(30)));
    }
    assert_pace(&scene, 1.0 / 30.0);
}

#[test]
fn a_slow_limit_gets_a_whole_gap_as_its_pause_and_as_its_round() {
    let scene = Scene::default();
    scene.begin().fail(LIMITED.after(ms(19_750)));
    scene.begin();
    scene.begin().fail(LIMITED);
    assert_pace(&scene, 2.0 / 20.0);
    assert_eq!(hold_left(&scene), secs(10));
    scene.begin();
    scene.begin();
    assert_eq!(scene.now(), secs(40));
    assert_pace(&scene, 3.75 - (3.75 - 0.1) * 0.9_f64.powi(3));
}

#[test]
fn the_pace_never_falls_below_one_a_minute() {
    let patient = ONCE.max_retry_after(Duration::MAX);
    for accepted in 0..2 {
        let scene = Scene::default();
        for _ in 0..20 {
            (0..accepted).for_each(|_| drop(scene.begin()));
            scene.begin_under(patient).fail(LIMITED.after(secs(3600)));
        }
        assert_pace(&scene, 1.0 / 60.0);
    }
}

#[test]
fn turns_missed_by_a_late_timer_are_made_up_for_20_ms_only() {
    let scene = Scene::held_until(Duration::ZERO);
    scene.begin();
    pass_after(&scene, secs(4));
    assert_pace(&scene, 1024.0);
    for _ in 0..20 {
        scene.begin();
    }
    assert_eq!(scene.now(), secs(4));
    scene.begin();
    assert!(scene.now() > secs(4));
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
            assert!((0.0166..=1e6).contains(&pace), "{pace}");
        }
    }
}
