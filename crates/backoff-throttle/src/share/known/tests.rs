use std::time::Duration;

use super::{Allowance, Known, WHOLE};
use crate::caller::ms;

const NOW: Duration = Duration::from_secs(100);
const PERCENT: u64 = WHOLE / 100;

/// Half of an allowance of 200 in `period`.
fn known(period: Duration) -> Known {
    Known::new(
        Allowance {
            amount: 200,
            period,
        },
        0.5,
        NOW,
    )
}

/// Takes all the turns that have come, and counts them.
fn burst(known: &mut Known) -> u64 {
    let mut taken = 0;
    while known.turn(0.0, 1) <= NOW && taken < 1000 {
        known.take(1, NOW);
        taken += 1;
    }
    taken
}

#[test]
fn weight_that_could_never_fit_is_the_whole_allowance() {
    let known = known(ms(10_000));
    assert_eq!([5, 200, 201].map(|it| known.weigh(it)), [5.0, 200.0, 200.0]);
}

#[test]
fn level_is_the_fraction_of_the_allowance() {
    assert_eq!(known(ms(10_000)).level(50.0), 25 * PERCENT);
}

#[test]
fn members_burst_on_half_their_part_of_what_is_over_the_reserve() {
    for (percent_spent, members, turns) in [
        // Alone, it may have all 160 that are left.
        (20, Some(1), 160),
        // Of the 170 that are left, 50 are the reserve.
        (15, Some(3), 20),
        // There is only the turn in hand.
        (75, Some(3), 1),
        (0, None, 1),
        (100, Some(3), 0),
        (150, Some(1), 0),
    ] {
        let mut known = known(ms(10_000));
        known.hear(percent_spent * PERCENT, members, 1, NOW);
        assert_eq!(burst(&mut known), turns, "{percent_spent}%, {members:?}");
    }
}

#[test]
fn period_under_ten_seconds_is_only_paced() {
    for percent_spent in [0, 100] {
        let mut known = known(ms(9_999));
        known.hear(percent_spent * PERCENT, Some(1), 1, NOW);
        assert_eq!(burst(&mut known), 1, "{percent_spent}%");
    }
}

#[test]
fn what_is_not_left_waits_until_the_news_is_stale() {
    let mut known = known(ms(10_000));
    known.hear(98 * PERCENT, Some(2), 1, NOW);
    known.take(1, NOW);
    // Three are left, and its share is ten a second.
    assert_eq!(known.turn(0.0, 2), NOW + ms(200));
    assert_eq!(known.turn(0.0, 3), NOW + ms(300));
    assert_eq!(known.turn(0.0, 4), NOW + ms(1000));
}

#[test]
fn losing_touch_ends_both_a_burst_and_a_stop() {
    for percent_spent in [0, 100] {
        let mut known = known(ms(10_000));
        known.hear(percent_spent * PERCENT, Some(2), 1, NOW);
        known.lose_touch(1);
        assert_eq!(burst(&mut known), 1, "{percent_spent}%");
    }
}
