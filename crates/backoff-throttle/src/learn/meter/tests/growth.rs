//! How fast a meter moves along its curve, and within what bounds.

use super::{COSTS, REQUESTS, Scale, assert_near, costs, cruise, ms, requests, search};

#[test]
fn pace_is_steady_while_floors_agree_and_are_not_outgrown() {
    for (agreed, rounds, is_steady) in [(true, 2.0, true), (false, 2.0, false), (true, 3.0, false)]
    {
        let mut meter = requests(cruise(10.0, 1.0));
        (meter.agreed, meter.rounds) = (agreed, rounds);
        assert_eq!(meter.is_steady(), is_steady, "{agreed} at {rounds}");
    }
}

#[test]
fn pace_is_from_one_attempt_a_minute_to_under_a_million_a_second() {
    let scale = Scale {
        usual: 120.0,
        ..COSTS
    };
    for (from, pace) in [
        (1.0, Some(2.0)),
        (3.0, Some(3.0)),
        (119e6, Some(119e6)),
        (120e6, None),
    ] {
        let mut meter = costs(search(100.0));
        meter.search(from, scale, ms(0));
        assert_eq!(meter.pace(), pace);
    }
}

#[test]
fn attempt_that_goes_sooner_than_the_pace_allows_raises_the_floor() {
    for (weight, floor) in [(300.0, 10.0), (1_200.0, 20.0)] {
        let mut meter = costs(cruise(10.0, 1.0));
        meter.take(weight, COSTS, meter.turn(weight));
        assert_eq!(meter.floor(), Some(floor));
    }
}

#[test]
fn only_a_probe_that_callers_do_not_use_grows_slower() {
    // A round is a second, and a turn comes every 125 ms.
    for (curve, rounds, taken, moved) in [
        (cruise(8.0, 1.0), 1.0, 125, 0.125),
        (cruise(8.0, 1.0), 1.0, 800, 0.2),
        (cruise(8.0, 1.0), 0.0, 800, 0.8),
        (search(8.0), 0.0, 800, 0.8),
    ] {
        let mut meter = requests(curve);
        meter.rounds = rounds;
        meter.take(1.0, REQUESTS, ms(taken));
        assert_near(meter.rounds - rounds, moved);
    }
}

#[test]
fn one_attempts_wait_counts_for_a_round_at_most() {
    // A round is a second. What passes after the attempt's turn counts in full.
    for (weight, taken, rounds) in [(50.0, 500, 0.5), (1e3, 10_000, 1.0), (1e3, 12_000, 3.0)] {
        let mut meter = costs(search(100.0));
        meter.take(weight, COSTS, ms(taken));
        assert_near(meter.rounds, rounds);
    }
}

#[test]
fn attempt_that_is_seen_late_earns_a_burst_and_a_half_of_growth_or_250_ms() {
    // Rounds are two seconds at the slower pace, and one at the faster.
    for (pace, seen, rounds) in [(50.0, 2_000, 1.0), (50.0, 10_000, 1.5), (1e3, 10_000, 0.25)] {
        let mut meter = costs(search(pace));
        meter.leave_no_slack(COSTS, ms(seen));
        meter.take(100.0, COSTS, ms(seen));
        assert_near(meter.rounds, rounds);
    }
}

#[test]
fn round_of_a_search_is_a_second_a_gap_or_two_lags() {
    for (pace, lag, round) in [(10.0, 0.0, 1.0), (0.2, 0.0, 5.0), (10.0, 3.0, 6.0)] {
        let scale = Scale { lag, ..REQUESTS };
        assert_near(requests(search(pace)).round(pace, scale), round);
    }
}

#[test]
fn round_of_requests_lasts_four_gaps_four_lags_and_half_a_window() {
    for (pace, lag, window, round) in [
        (10.0, 0.0, None, 2.0),
        (0.5, 0.0, None, 8.0),
        // For the sake of gaps it stops at 15 s, unless one gap is longer.
        (0.1, 0.0, None, 15.0),
        (0.05, 0.0, None, 20.0),
        (10.0, 3.0, None, 12.0),
        (10.0, 0.0, Some(60.0), 30.0),
    ] {
        let mut meter = requests(cruise(pace, 2.0));
        meter.window = window.map(|length| (length, ms(300_000)));
        assert_near(meter.round(pace, Scale { lag, ..REQUESTS }), round);
    }
}

#[test]
fn round_of_costs_holds_more_attempts_the_longer_floors_have_agreed() {
    // A usual attempt takes two seconds.
    for (least, attempts) in [(1.0, 2.5), (2.0, 7.0), (4.0, 25.0)] {
        assert_near(
            costs(cruise(50.0, least)).round(50.0, COSTS),
            2.0 * attempts,
        );
    }
    assert_near(costs(cruise(1e4, 4.0)).round(1e4, COSTS), 4.0);
}

#[test]
fn round_of_costs_lengthens_once_the_bulk_is_over_eight_times_the_usual() {
    for (bulky, round) in [(800.0, 5.0), (1_600.0, 10.0), (3_200.0, 20.0)] {
        let scale = Scale { bulky, ..COSTS };
        assert_near(costs(cruise(50.0, 1.0)).round(50.0, scale), round);
    }
}

#[test]
fn outgrown_cruise_has_a_third_of_the_round_but_no_less_than_a_search() {
    for (least, lag, round) in [(12.0, 0.0, 4.0), (2.0, 0.0, 1.0), (12.0, 3.0, 6.0)] {
        let mut meter = requests(cruise(10.0, least));
        meter.rounds = 3.0;
        assert_near(meter.round(10.0, Scale { lag, ..REQUESTS }), round);
    }
}
