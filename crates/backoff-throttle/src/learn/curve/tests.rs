use super::Curve;

const SEARCH: Curve = Curve::Search {
    from: 4.0,
    flat: 0.0,
};
const CRUISE: Curve = Curve::Cruise {
    floor: 100.0,
    depth: 2.0,
    round: 1.0,
};

#[test]
fn search_doubles_twice_a_round_on_straight_lines() {
    for (rounds, pace) in [
        (0.0, 4.0),
        (0.25, 6.0),
        (0.5, 8.0),
        (0.75, 12.0),
        (2.0, 64.0),
    ] {
        assert_eq!(SEARCH.pace(rounds), pace, "after {rounds} rounds");
    }
}

#[test]
fn search_keeps_its_guess_for_the_flat_rounds() {
    let search = Curve::Search {
        from: 4.0,
        flat: 3.0,
    };
    for (rounds, pace) in [(0.0, 4.0), (3.0, 4.0), (3.5, 8.0), (4.0, 16.0)] {
        assert_eq!(search.pace(rounds), pace, "after {rounds} rounds");
    }
}

#[test]
fn endless_search_has_a_finite_pace() {
    assert!(SEARCH.pace(f64::INFINITY).is_finite());
}

#[test]
fn cruise_climbs_from_its_depth_to_its_floor_in_a_round() {
    for (rounds, pace) in [(0.0, 25.0), (0.5, 50.0), (1.0, 100.0)] {
        assert_eq!(CRUISE.pace(rounds), pace, "after {rounds} rounds");
    }
}

#[test]
fn cruise_probes_over_its_floor_as_a_cube() {
    for (rounds, doublings) in [(1.5, 0.0125), (2.0, 0.1), (3.0, 0.8), (4.0, 2.7)] {
        let over = (CRUISE.pace(rounds) / 100.0).log2();
        assert!(
            (over - doublings).abs() < 1e-9,
            "{over} after {rounds} rounds"
        );
    }
}

#[test]
fn cruise_rests_for_a_round_and_is_outgrown_after_two_and_a_half() {
    for (rounds, is_resting, is_outgrown) in [
        (0.0, true, false),
        (0.99, true, false),
        (1.0, false, false),
        (2.49, false, false),
        (2.5, false, true),
    ] {
        assert_eq!(
            CRUISE.is_resting(rounds),
            is_resting,
            "after {rounds} rounds"
        );
        assert_eq!(
            CRUISE.is_outgrown(rounds),
            is_outgrown,
            "after {rounds} rounds"
        );
    }
}

#[test]
fn search_has_no_floor_to_rest_under() {
    assert_eq!((SEARCH.floor(), CRUISE.floor()), (None, Some(100.0)));
    assert!(!SEARCH.is_resting(0.0));
    assert!(SEARCH.is_outgrown(0.0));
}

#[test]
fn foretold_length_of_a_search_allows_for_its_growth() {
    // Its half rounds average 1.5, 3, 6 and 12 times its first pace.
    for (at_first_pace, rounds) in [(0.0, 0.0), (0.75, 0.5), (2.25, 1.0), (11.25, 2.0)] {
        let foretold = Curve::searched(at_first_pace);
        assert!(
            (foretold - rounds).abs() < 0.05,
            "{foretold} for {rounds} rounds"
        );
    }
}
