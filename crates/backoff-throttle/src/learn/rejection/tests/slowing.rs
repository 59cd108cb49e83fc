//! Which pace a rejection slows, and how far.

use super::{FELL, NEARLY_UNDONE};
use crate::learn::Rejection;
use crate::learn::doubt::Standing;
use crate::learn::tests::{Scene, secs};

/// One that has seen enough rejections in a row to prove a limit.
fn proven() -> Scene {
    let mut scene = Scene::after_successes(8);
    (0..7).for_each(|_| scene.learner.doubt.rejected());
    scene.learner.doubt.weigh(1);
    scene
}

#[test]
fn cost_is_not_blamed_while_the_pace_is_a_guess_and_the_run_may_be_chance() {
    for (is_guess, has_seen_run, blames_cost) in [
        (true, false, false),
        (true, true, true),
        (false, false, true),
    ] {
        let mut scene = Scene::after_successes(8);
        scene.vary_costs();
        scene.accept(5, 100, 0.0);
        scene.learner.is_guess = is_guess;
        if has_seen_run {
            scene.learner.doubt.inherit();
        }
        scene.refuse(100, true, None, 0.5);
        assert_eq!(scene.learner.cost_pace().is_some(), blames_cost);
        assert_eq!(scene.learner.pace().is_some(), !blames_cost);
    }
}

#[test]
fn attempt_that_was_charged_nothing_slows_requests_although_cost_is_blamed() {
    let mut scene = Scene::after_successes(8);
    scene.vary_costs();
    scene.accept(5, 100, 0.0);
    let free = scene.send(0, 0.5);
    scene.learner.doubt.set_alarm(true);
    let rejection = Rejection {
        ticket: Some(&free),
        hint: None,
        last: &mut None,
        next: scene.traffic.next(),
        call_time: 0.0,
        now: secs(0.5),
    };
    assert!(scene.learner.sizes.blames_cost());
    (scene.learner).slow(&rejection, free.stamp.unwrap(), secs(0.5));
    assert!(scene.learner.pace().is_some());
    assert_eq!(scene.learner.cost_pace(), None);
}

#[test]
fn rejection_under_the_floor_is_tested_well_under_it_unless_the_attempt_was_large() {
    for (cost, shares) in [(100, 0.8..0.85), (150, 0.95..1.0)] {
        let mut scene = Scene::after_successes(8);
        scene.vary_costs();
        scene.cruise([None, Some(1000.0)], 0.0);
        scene.accept(5, 100, 0.0);
        scene.refuse(cost, true, None, 0.5);
        let costs = scene.learner.costs;
        let share = costs.pace().unwrap() / costs.floor().unwrap();
        assert!(shares.contains(&share), "{cost}: {share}");
    }
}

#[test]
fn lone_rejection_at_a_proven_limit_lowers_the_floor_by_a_quarter_at_most() {
    // The server accepts ten a second.
    for (is_run, floors) in [(false, 75.0..=75.0), (true, 10.0..=15.0)] {
        let mut scene = proven();
        (scene.learner.doubt).rule(Standing {
            fell: false,
            ..FELL
        });
        scene.cruise([Some(100.0), None], 0.0);
        scene.accept(5, 1, 0.0);
        scene.refuse(1, is_run, None, 0.5);
        let floor = scene.learner.requests.floor().unwrap();
        assert!(floors.contains(&floor), "{is_run}: {floor}");
    }
}

#[test]
fn pace_of_cost_is_undone_when_it_lets_through_under_half_the_attempts_of_its_peak() {
    for (attempts_a_second, is_undone) in [(19.0, true), (21.0, false)] {
        let mut scene = proven();
        for _ in 0..2 {
            (scene.learner.doubt).rule(Standing {
                floor: 40.0,
                ..FELL
            });
        }
        scene.vary_costs();
        scene.cruise([None, Some(100.0 * attempts_a_second)], 200.0);
        scene.accept(5, 100, 200.0);
        scene.refuse(100, true, None, 200.5);
        assert_eq!(scene.learner.cost_pace().is_none(), is_undone);
    }
}

#[test]
fn undoing_doubles_the_pace_frees_cost_and_ignores_the_hint() {
    let mut scene = Scene::after_successes(8);
    scene.scatter(NEARLY_UNDONE);
    scene.cruise([Some(10.0), Some(1000.0)], 0.0);
    scene.accept(5, 1, 0.0);
    let ticket = scene.send(1, 0.5);
    let before = scene.learner.pace().unwrap();
    scene.reject(&ticket, Some(5.0), 0.5);
    assert_eq!(scene.learner.pace(), Some(2.0 * before));
    assert_eq!(scene.learner.cost_pace(), None);
    assert_eq!(scene.learner.held_until(), None);
}

#[test]
fn both_floors_are_next_measured_from_a_rejection_that_is_acted_on() {
    for is_for_cost in [false, true] {
        for scattered in [0, NEARLY_UNDONE] {
            let mut scene = Scene::after_successes(8);
            if is_for_cost {
                scene.vary_costs();
            }
            scene.scatter(scattered);
            scene.cruise([Some(10.0), Some(1000.0)], 0.0);
            scene.accept(5, 100, 0.0);
            scene.refuse(100, true, None, 0.5);
            let marks = [scene.learner.requests, scene.learner.costs].map(|it| it.marked_at());
            assert_eq!(marks, [secs(0.5); 2], "{is_for_cost} {scattered}");
        }
    }
}
