//! Which rejections hold everyone, and for how long.

use super::{RETESTED, TESTED};
use crate::learn::tests::{Scene, secs};
use crate::traffic::Ticket;

#[test]
fn first_rejection_holds_everyone_unless_a_pace_is_settled() {
    for (floors, holds) in [
        ([None, None], true),
        ([Some(10.0), None], false),
        ([None, Some(10.0)], false),
    ] {
        let mut scene = Scene::after_successes(0);
        scene.cruise(floors, 0.0);
        scene.refuse(1, false, Some(5.0), 0.0);
        assert_eq!(scene.is_held(4.0), holds, "{floors:?}");
    }
}

#[test]
fn lone_rejection_with_nothing_accepted_holds_only_if_it_is_believed_and_there_is_no_noise() {
    for (scattered, holds) in [(0, false), (TESTED, true), (RETESTED, false)] {
        let mut scene = Scene::after_successes(8);
        scene.scatter(scattered);
        assert_eq!(scene.learner.doubt.believes(), scattered > 0);
        scene.refuse(1, false, None, 0.0);
        assert_eq!(scene.is_held(0.0), holds, "{scattered}");
    }
}

#[test]
fn run_within_two_lags_of_the_mark_is_too_brief_to_measure() {
    for (began, is_brief) in [(1.5, true), (2.0, false)] {
        let mut scene = Scene::after_successes(8);
        scene.accept(10, 1, 0.0);
        let ticket = scene.send(1, began);
        scene.learner.doubt.set_alarm(true);
        scene.reject(&ticket, None, began + 1.0);
        assert_eq!(scene.is_held(began + 1.0), is_brief, "{began}");
        assert_eq!(scene.learner.requests.floor().is_none(), is_brief);
    }
}

#[test]
fn pause_is_a_quarter_of_the_refusal_within_bounds() {
    for (refused_for, pause) in [(0.0, 0.25), (8.0, 2.0), (400.0, 30.0)] {
        let mut learner = Scene::after_successes(0).learner;
        assert_eq!(learner.pause(refused_for), secs(pause));
    }
}

#[test]
fn refusal_that_outlasts_half_a_second_is_expected_to_be_as_long_as_the_one_before() {
    let mut learner = Scene::after_successes(0).learner;
    let first = [(20.0, 5.0), (40.0, 10.0)];
    let second = [(0.5, 0.25), (0.75, 10.0), (0.75, 10.0), (8.0, 10.0)];
    let third = [(1.0, 2.0), (12.0, 3.0)];
    for (refused_for, pause) in first.into_iter().chain(second).chain(third) {
        assert_eq!(learner.pause(refused_for), secs(pause), "{refused_for}");
    }
}

/// The successes so far, whether it is a run, whether the hint is a stock one, and whether it holds.
const HINTS: [(usize, bool, bool, bool); 5] = [
    (7, false, false, true),
    (8, false, false, false),
    (8, true, false, true),
    (8, true, true, false),
    (7, true, true, true),
];

/// A hint of five seconds has been seen, and its hold has ended.
fn sit_out_hint(scene: &mut Scene) {
    scene.learner.hold.hinted(secs(5.0), secs(0.0));
    scene.learner.hold.extend(secs(0.0));
}

#[test]
fn once_calls_plainly_succeed_a_slowdown_holds_only_for_a_run_with_a_true_hint() {
    for case @ (successes, is_run, is_stock, holds) in HINTS {
        let mut scene = Scene::after_successes(successes - 5);
        if is_stock {
            sit_out_hint(&mut scene);
        }
        scene.scatter(TESTED);
        scene.cruise([Some(10.0), None], 0.0);
        scene.accept(5, 1, 0.0);
        assert!(scene.refuse(1, is_run, Some(5.0), 0.5));
        assert_eq!(scene.is_held(5.0), holds, "{case:?}");
    }
}

#[test]
fn once_calls_plainly_succeed_a_late_rejection_holds_only_for_a_run_with_a_true_hint() {
    for case @ (successes, is_run, is_stock, holds) in HINTS {
        let mut scene = Scene::after_successes(successes);
        if is_stock {
            sit_out_hint(&mut scene);
        }
        let late = scene.send(1, 0.0);
        scene.learner.hold_until(secs(1.0), scene.traffic.next());
        scene.learner.doubt.set_alarm(is_run);
        assert_eq!(scene.reject(&late, Some(5.0), 0.5), holds, "{case:?}");
        assert_eq!(scene.is_held(5.0), holds, "{case:?}");
    }
}

#[test]
fn late_rejection_shuts_a_server_that_seemed_open_only_while_the_pace_is_a_guess() {
    for is_guess in [false, true] {
        let mut scene = Scene::after_successes(0);
        let [others @ .., late, first] = [1; 10].map(|cost| scene.send(cost, 0.0));
        scene.learner.slowed = Some(scene.traffic.next());
        scene.learner.hold.begin_wave(first.number, true);
        others.iter().for_each(|it| scene.succeed(it, 1.0));
        scene.learner.is_guess = is_guess;
        scene.learner.doubt.set_alarm(true);
        scene.reject(&late, Some(5.0), 1.0);
        assert_eq!(scene.is_held(5.0), is_guess);
    }
}

#[test]
fn earlier_attempts_lift_only_the_hold_of_a_first_rejection_before_calls_plainly_succeed() {
    for (successes, rejections, lifts) in [(7, 0, true), (8, 0, false), (7, 1, false)] {
        let mut scene = Scene::after_successes(successes);
        scene.learner.rejections = rejections;
        let earlier = [1; 8].map(|cost| scene.send(cost, 0.0));
        scene.refuse(1, true, Some(5.0), 0.5);
        assert!(scene.is_held(5.0));
        earlier.iter().for_each(|it| scene.succeed(it, 1.0));
        assert_eq!(scene.is_held(1.0), !lifts, "{successes} {rejections}");
    }
}

#[test]
fn rejection_that_reveals_slots_holds_only_before_calls_plainly_succeed() {
    for (successes, holds) in [(7, true), (8, false)] {
        let mut scene = Scene::after_successes(successes - 5);
        scene.learner.slots.reveals(5, 0.0, secs(0.0));
        scene.accept(5, 1, 0.0);
        let fifth = Ticket {
            running: 5,
            ..scene.send(1, 0.5)
        };
        scene.learner.doubt.set_alarm(true);
        scene.reject(&fifth, Some(5.0), 0.5);
        assert_eq!(scene.learner.running_limit(secs(0.5)), Some(4));
        assert_eq!(scene.is_held(5.0), holds, "{successes}");
    }
}
