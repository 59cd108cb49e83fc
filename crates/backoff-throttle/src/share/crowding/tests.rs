use std::time::Duration;

use super::Crowding;
use crate::caller::ms;

/// One that was given these limits, a second apart from time zero.
fn limited_to(limits: &[Option<usize>]) -> Crowding {
    let mut crowding = Crowding::default();
    for (second, limit) in (0..).zip(limits) {
        crowding.limit_to(*limit, Duration::from_secs(second));
    }
    crowding
}

#[test]
fn most_is_one_over_a_peak_that_lasts_while_slots_fill() {
    for (running, at, most) in [(12, 1100, 13), (4, 1100, 11), (4, 1350, 11), (4, 1351, 5)] {
        let mut crowding = Crowding::default();
        crowding.ran(10, ms(1000));
        crowding.ran(running, ms(at));
        assert_eq!(crowding.most(), most, "{running} at {at} ms");
    }
}

#[test]
fn peak_that_is_met_again_lasts_from_then() {
    let mut crowding = Crowding::default();
    for (running, at) in [(10, 1000), (10, 1300), (4, 1600)] {
        crowding.ran(running, ms(at));
    }
    assert_eq!(crowding.most(), 11);
}

#[test]
fn limit_is_reached_from_within_an_eighth_and_one() {
    for (limit, peak, running, reached) in [
        (Some(32), 0, 27, Some(32)),
        (Some(32), 0, 26, None),
        (Some(32), 27, 1, Some(32)),
        (Some(32), 26, 1, None),
        (Some(4), 0, 3, Some(4)),
        (Some(4), 0, 2, None),
        (None, 100, 100, None),
    ] {
        let mut crowding = limited_to(&[limit]);
        crowding.ran(peak, ms(0));
        let found = crowding.reached(running, ms(0));
        assert_eq!(found, reached, "{running} of {limit:?}, peak {peak}");
    }
}

#[test]
fn second_raise_is_not_met_until_its_slots_have_filled() {
    let crowding = limited_to(&[Some(4), Some(5), Some(6)]);
    for (began, limit) in [(1900, 5), (2349, 5), (2350, 6), (3000, 6)] {
        assert_eq!(crowding.reached(6, ms(began)), Some(limit), "{began} ms");
    }
}

#[test]
fn raises_count_only_while_the_limit_has_not_fallen() {
    let cases: [(&[Option<usize>], Option<usize>); 6] = [
        (&[Some(4), Some(5)], Some(5)),
        (&[Some(4), Some(5), Some(6), Some(6)], Some(5)),
        (&[Some(4), Some(5), Some(6), Some(7)], Some(6)),
        (&[Some(4), Some(5), Some(6), Some(3)], Some(3)),
        (&[Some(4), Some(5), Some(3), Some(4)], Some(4)),
        (&[Some(4), Some(5), Some(6), None], None),
    ];
    for (limits, reached) in cases {
        assert_eq!(limited_to(limits).reached(9, ms(0)), reached, "{limits:?}");
    }
}
