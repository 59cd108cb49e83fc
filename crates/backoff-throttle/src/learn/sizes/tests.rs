use super::{Sizes, weight};

fn after_successes(weights: &[f64]) -> Sizes {
    let mut sizes = Sizes::new();
    for weight in weights {
        sizes.succeeded(*weight);
    }
    sizes
}

/// The usual cost is 100, and the largest 150.
fn varied() -> Sizes {
    after_successes(&[50.0, 150.0])
}

#[test]
fn absurd_cost_weighs_nothing() {
    assert_eq!(weight((1 << 40) - 1), 2.0_f64.powi(40) - 1.0);
    assert_eq!(weight(1 << 40), 0.0);
    assert_eq!(weight(u64::MAX), 0.0);
}

#[test]
fn usual_is_the_mean_and_bulky_the_mean_weighted_by_cost() {
    let cases: [(&[f64], f64, f64, f64); 4] = [
        (&[], 1.0, 0.0, 0.0),
        (&[0.0, 0.0], 1.0, 0.0, 0.0),
        (&[100.0, 100.0], 100.0, 100.0, 100.0),
        // Three quarters of the total cost 300, and a quarter 100.
        (&[300.0, 100.0], 200.0, 250.0, 300.0),
    ];
    for (weights, usual, bulky, largest) in cases {
        let sizes = after_successes(weights);
        let found = (sizes.usual(), sizes.bulky(), sizes.largest());
        assert_eq!(found, (usual, bulky, largest), "{weights:?}");
    }
}

#[test]
fn success_moves_the_usual_cost_a_sixty_fourth_of_the_way_however_many_came_before() {
    let mut sizes = after_successes(&[100.0; 200]);
    sizes.succeeded(164.0);
    assert_eq!(sizes.usual(), 101.0);
}

#[test]
fn outsize_is_over_75_seconds_worth_and_more_than_ever_succeeded() {
    for (weight, floor, is_outsize) in [
        (750.0, Some(10.0), false),
        (751.0, Some(10.0), true),
        (100.0, Some(1.0), false),
        (150.0, Some(1.0), false),
        (151.0, Some(1.0), true),
        (1e9, None, false),
    ] {
        let found = varied().is_outsize(weight, floor);
        assert_eq!(found, is_outsize, "{weight} at {floor:?}");
    }
}

#[test]
fn least_that_never_fitted_is_outsize_until_as_much_succeeds() {
    let mut sizes = varied();
    for weight in [600.0, 500.0, 700.0] {
        sizes.never_fitted(weight);
    }
    assert!(!sizes.is_outsize(499.0, None));
    sizes.succeeded(499.0);
    assert!(sizes.is_outsize(500.0, None));
    sizes.succeeded(500.0);
    assert!(!sizes.is_outsize(700.0, None));
}

#[test]
fn size_that_once_succeeded_is_never_taken_for_too_big() {
    for weight in [100.0, 150.0] {
        let mut sizes = varied();
        sizes.never_fitted(weight);
        assert!(!sizes.is_outsize(200.0, None), "after {weight}");
    }
}

#[test]
fn costs_within_a_quarter_of_the_first_are_only_requests() {
    for (weight, vary) in [(74.0, true), (75.0, false), (125.0, false), (126.0, true)] {
        let mut sizes = after_successes(&[100.0]);
        sizes.sent(weight);
        sizes.sent(100.0);
        assert_eq!(sizes.blames_cost(), vary, "{weight}");
        assert_eq!(sizes.may_not_fit(1_000.0, true), vary, "{weight}");
    }
}

#[test]
fn cost_is_not_blamed_before_any_has_succeeded() {
    let mut sizes = Sizes::new();
    sizes.sent(50.0);
    sizes.sent(150.0);
    sizes.rejected(150.0, false);
    assert!(!sizes.blames_cost() && !sizes.is_surely_cost());
    sizes.succeeded(50.0);
    assert!(sizes.blames_cost() && sizes.is_surely_cost());
}

#[test]
fn cost_is_blamed_over_even_odds_and_surely_over_eight_to_one() {
    // The odds begin at four to one. A rejection that was foretold doubles them.
    for (weight, foretold, blames, is_sure) in [
        (25.0, false, false, false),
        (26.0, false, true, false),
        (12.5, true, false, false),
        (13.0, true, true, false),
        (200.0, false, true, false),
        (201.0, false, true, true),
        (100.0, true, true, false),
        (101.0, true, true, true),
        (0.0, false, false, false),
    ] {
        let mut sizes = varied();
        sizes.rejected(weight, foretold);
        let found = (sizes.blames_cost(), sizes.is_surely_cost());
        assert_eq!(found, (blames, is_sure), "{weight}, foretold: {foretold}");
    }
}

#[test]
fn few_rejections_turn_the_surest_odds() {
    // From sixteen to one either way, two rejections make them even and the third turns them.
    for (before, since, blames) in [(400.0, 25.0, false), (25.0, 400.0, true)] {
        let mut sizes = varied();
        (0..100).for_each(|_| sizes.rejected(before, false));
        sizes.rejected(since, false);
        assert_ne!(sizes.blames_cost(), blames);
        (0..2).for_each(|_| sizes.rejected(since, false));
        assert_eq!(sizes.blames_cost(), blames);
    }
}

#[test]
fn at_a_pace_of_cost_only_a_quarter_over_the_usual_may_not_fit() {
    for (weight, may_not_fit) in [(50.0, false), (125.0, false), (126.0, true)] {
        assert_eq!(varied().may_not_fit(weight, true), may_not_fit, "{weight}");
    }
}

#[test]
fn without_a_pace_of_cost_any_size_may_not_fit_until_the_odds_are_two_to_one_against() {
    for (rejected, may_not_fit) in [(100.0, true), (13.0, true), (12.5, false), (10.0, false)] {
        let mut sizes = varied();
        sizes.rejected(rejected, false);
        let found = sizes.may_not_fit(50.0, false);
        assert_eq!(found, may_not_fit, "after {rejected}");
        assert!(sizes.may_not_fit(126.0, false));
    }
}
