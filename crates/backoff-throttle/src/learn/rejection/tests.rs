mod holding;
mod slowing;

use crate::learn::doubt::Standing;
use crate::learn::tests::{Scene, secs};

/// A busy pace that was rejected although it was under its floor.
const FELL: Standing = Standing {
    fell: true,
    settled: true,
    busy: true,
    floor: 0.0,
    age: 0.0,
};

// The counts of scattered rejections, each one of a pace that fell, at which the doubt...
/// ...puts them to the test.
const TESTED: u32 = 12;
/// ...will undo the slowdown at one more.
const NEARLY_UNDONE: u32 = TESTED + 1;
/// ...has taken them for noise, and tests them again.
const RETESTED: u32 = NEARLY_UNDONE + 1 + 4 * TESTED;

impl Scene {
    /// Shows the doubt so many rejections, each of one attempt in ten.
    fn scatter(&mut self, rejections: u32) {
        let doubt = &mut self.learner.doubt;
        for _ in 0..rejections {
            doubt.rejected();
            doubt.rule(FELL);
            doubt.succeeded();
            (0..10).for_each(|_| doubt.sent());
        }
    }

    /// An attempt is rejected at once, alone or as the last of a run.
    fn refuse(&mut self, cost: u64, is_run: bool, hint: Option<f64>, at: f64) -> bool {
        let ticket = self.send(cost, at);
        self.learner.doubt.set_alarm(is_run);
        self.reject(&ticket, hint, at)
    }

    /// Costs are seen to vary, about a usual one of 100.
    fn vary_costs(&mut self) {
        self.learner.sizes.succeeded(50.0);
        self.learner.sizes.succeeded(150.0);
    }
}

#[test]
fn lag_at_most_doubles_and_a_second_and_falls_by_at_most_a_quarter() {
    for (before, took, after) in [
        (4.0, 5.0, 5.0),
        (4.0, 100.0, 9.0),
        (0.0, 100.0, 1.0),
        (4.0, 1.0, 3.0),
    ] {
        let mut scene = Scene::after_successes(8);
        scene.learner.lag = before;
        let ticket = scene.send(1, 0.0);
        scene.reject(&ticket, None, took);
        assert_eq!(scene.learner.lag, after, "{before} {took}");
    }
}

#[test]
fn rejection_of_an_outsize_attempt_is_about_that_one_call() {
    // At 10 a second, 75 seconds' worth is 750.
    for (cost, holds) in [(750, true), (751, false)] {
        let mut scene = Scene::after_successes(8);
        scene.cruise([None, Some(10.0)], 0.0);
        scene.learner.costs.agreed = true;
        assert_eq!(scene.refuse(cost, true, Some(5.0), 0.0), holds);
        assert_eq!(scene.learner.held_until(), holds.then_some(secs(5.0)));
    }
}

#[test]
fn rejection_within_a_tenth_of_when_the_limit_on_cost_foretold_it_speaks_for_cost() {
    // The 900 that were accepted, and half of the 160, take 0.98 seconds to come in.
    for (at, is_foretold) in [(0.85, false), (0.9, true), (1.05, true), (1.15, false)] {
        let mut scene = Scene::after_successes(8);
        scene.vary_costs();
        scene.cruise([None, Some(1000.0)], 0.0);
        scene.accept(9, 100, 0.0);
        scene.refuse(160, false, None, at);
        assert_eq!(scene.learner.sizes.is_surely_cost(), is_foretold, "{at}");
    }
}
