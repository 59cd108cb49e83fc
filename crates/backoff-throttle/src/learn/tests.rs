use std::time::Duration;

use super::{Learner, Rejection};
use crate::traffic::{Ticket, Traffic};

pub(super) fn secs(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

/// A learner that began at time zero, and the attempts that it sees. Times are in seconds.
pub(super) struct Scene {
    pub(super) learner: Learner,
    pub(super) traffic: Traffic,
}

impl Scene {
    pub(super) fn after_successes(successes: usize) -> Self {
        let traffic = Traffic::default();
        let learner = Learner::new(traffic.next(), successes, Duration::ZERO);
        Self { learner, traffic }
    }

    /// Cruises just under these floors, of requests and of cost.
    pub(super) fn cruise(&mut self, floors: [Option<f64>; 2], at: f64) {
        self.learner.take_over(floors, None, false, 0.0, secs(at));
    }

    pub(super) fn send(&mut self, cost: u64, at: f64) -> Ticket {
        Ticket {
            at: Some(secs(at)),
            stamp: Some(self.learner.take(cost, secs(at))),
            ..self.traffic.begin(cost)
        }
    }

    pub(super) fn succeed(&mut self, ticket: &Ticket, at: f64) {
        self.traffic.end(ticket, true);
        self.learner.succeeded(Some(ticket), secs(at));
    }

    /// So many attempts succeed at once, at ten a second.
    pub(super) fn accept(&mut self, attempts: u32, cost: u64, from: f64) {
        for attempt in 0..attempts {
            let at = from + f64::from(attempt) / 10.0;
            let ticket = self.send(cost, at);
            self.succeed(&ticket, at);
        }
    }

    /// Returns whether callers must now wait longer.
    pub(super) fn reject(&mut self, ticket: &Ticket, hint: Option<f64>, at: f64) -> bool {
        self.traffic.end(ticket, false);
        self.learner.rejected(Rejection {
            ticket: Some(ticket),
            hint: hint.map(secs),
            last: &mut None,
            next: self.traffic.next(),
            call_time: 0.0,
            now: secs(at),
        })
    }

    pub(super) fn is_held(&self, at: f64) -> bool {
        self.learner.held_until() > Some(secs(at))
    }
}

#[test]
fn measured_paces_are_taken_over_as_floors() {
    for floors in [[Some(10.0), None], [None, Some(500.0)]] {
        let mut scene = Scene::after_successes(0);
        scene.cruise(floors, 0.0);
        let Learner {
            requests, costs, ..
        } = scene.learner;
        assert_eq!([requests.floor(), costs.floor()], floors);
    }
}

#[test]
fn guess_is_taken_over_as_a_search_from_four_usual_attempts_a_second_or_more() {
    for (guesses, paces) in [([1.0, 50.0], [4.0, 400.0]), ([9.0, 900.0], [9.0, 900.0])] {
        let mut learner = Scene::after_successes(0).learner;
        learner.sizes.succeeded(100.0);
        learner.take_over(guesses.map(Some), None, true, 0.0, secs(0.0));
        assert_eq!([learner.pace(), learner.cost_pace()], paces.map(Some));
        assert!(!learner.is_settled());
    }
}

#[test]
fn hold_is_taken_over_unless_it_has_ended() {
    for (until, held) in [(4.0, None), (5.0, None), (6.0, Some(6.0))] {
        let mut learner = Scene::after_successes(0).learner;
        learner.take_over([None; 2], Some(secs(until)), false, 0.0, secs(5.0));
        assert_eq!(learner.held_until(), held.map(secs));
    }
}

#[test]
fn turns_are_not_saved_up_while_callers_wait() {
    for guesses in [[Some(4.0), None], [None, Some(4.0)]] {
        let mut learner = Scene::after_successes(0).learner;
        learner.take_over(guesses, None, true, 0.0, secs(0.0));
        assert_eq!(learner.turn(1, 0), Duration::ZERO);
        learner.leave_no_slack(secs(10.0));
        assert_eq!(learner.turn(1, 0), secs(10.25));
    }
}

#[test]
fn either_pace_is_steady_once_its_floors_agree() {
    for (requests, costs, is_steady) in [
        (false, false, false),
        (true, false, true),
        (false, true, true),
    ] {
        let mut scene = Scene::after_successes(0);
        scene.cruise([Some(10.0), Some(500.0)], 0.0);
        (scene.learner.requests.agreed, scene.learner.costs.agreed) = (requests, costs);
        assert_eq!(scene.learner.is_steady(), is_steady);
    }
}

#[test]
fn attempts_pass_at_the_slower_of_the_two_paces() {
    for (usual_cost, seconds) in [(5.0, 2.0), (50.0, 10.0)] {
        let mut scene = Scene::after_successes(0);
        scene.learner.sizes.succeeded(usual_cost);
        scene.cruise([Some(10.0), Some(100.0)], 0.0);
        assert_eq!(scene.learner.span(20.0), seconds);
    }
}

#[test]
fn turn_that_is_given_back_does_not_count_as_accepted() {
    let mut scene = Scene::after_successes(0);
    scene.accept(2, 100, 0.0);
    let unused = scene.send(50, 1.0);
    scene.learner.give_back(&unused);
    let accepted = [scene.learner.requests, scene.learner.costs]
        .map(|meter| meter.accepted_before(meter.sent()));
    assert_eq!(accepted, [2.0, 200.0]);
}

#[test]
fn false_alarm_drops_the_guessed_pace_only_after_an_imposed_hold() {
    for (answered_at, pace) in [(1.0, Some(4.0)), (2.0, Some(4.0)), (3.0, None)] {
        let mut scene = Scene::after_successes(0);
        let others = [1; 8].map(|cost| scene.send(cost, 0.0));
        let rejected = scene.send(1, 0.0);
        scene.reject(&rejected, Some(10.0), 0.0);
        scene.learner.hold_until(secs(2.0), scene.traffic.next());
        others.iter().for_each(|it| scene.succeed(it, answered_at));
        assert_eq!(scene.learner.pace(), pace, "{answered_at}");
        assert!(!scene.is_held(3.0));
    }
}

#[test]
fn outsize_attempt_does_not_wait_for_its_cost() {
    // At 10 a second, 75 seconds' worth is 750.
    for (is_steady, cost, waits) in [(true, 750, true), (true, 751, false), (false, 751, true)] {
        let mut scene = Scene::after_successes(0);
        scene.cruise([None, Some(10.0)], 0.0);
        scene.learner.costs.agreed = is_steady;
        let turn = secs(if waits { 60.0 } else { 0.0 });
        assert_eq!(scene.learner.turn(cost, 0), turn, "{is_steady} {cost}");
    }
}

#[test]
fn eight_requests_may_be_saved_up_only_under_a_pace_of_cost() {
    for (cost_floor, burst) in [(None, 1), (Some(1000.0), 8)] {
        let mut scene = Scene::after_successes(0);
        scene.cruise([Some(10.0), cost_floor], 0.0);
        let at_once = (0..20).take_while(|_| {
            let has_turn = scene.learner.turn(0, 0) <= secs(1.0);
            scene.send(0, 1.0);
            has_turn
        });
        assert_eq!(at_once.count(), burst);
    }
}
