use std::task::Waker;
use std::time::Duration;

use super::super::caller::{Bell, ms};
use super::{Line, Place, Waiter, Wakers};

/// One that sleeps until it is woken.
fn waiter() -> Waiter {
    Waiter {
        waker: Waker::noop().clone(),
        cost: 1,
        deadline: None,
        is_watched: false,
        due: Some(Duration::MAX),
    }
}

fn stand(line: &mut Line, place: Place, waiter: Waiter) {
    line.stand(place, waiter, &mut Wakers::default());
}

fn line_of(places: impl IntoIterator<Item = Place>) -> Line {
    let mut line = Line::default();
    for place in places {
        stand(&mut line, place, waiter());
    }
    line
}

#[test]
fn added_waker_is_woken_only_with_the_rest() {
    let (bell, waker) = Bell::with_waker();
    let mut wakers = Wakers::default();
    wakers.add(Some(waker));
    assert_eq!(bell.rings(), 0);
    wakers.wake();
    assert_eq!(bell.rings(), 1);
}

#[test]
fn mean_cost_is_of_those_who_are_still_in_line() {
    let mut line = Line::default();
    assert_eq!(line.mean_cost(), 0.0);
    for (place, cost) in [(1, 10), (2, 20), (3, 60)] {
        stand(&mut line, place, Waiter { cost, ..waiter() });
    }
    assert_eq!(line.mean_cost(), 30.0);
    line.leave(3, &mut Wakers::default());
    assert_eq!(line.mean_cost(), 15.0);
    line.pass_those_before(2, &mut Wakers::default());
    assert_eq!(line.mean_cost(), 20.0);
}

#[test]
fn cost_that_no_limit_could_hold_weighs_nothing() {
    let most = u64::from(u32::MAX);
    for (cost, mean) in [(most, most as f64), (most + 1, 0.0)] {
        let mut line = Line::default();
        stand(&mut line, 1, Waiter { cost, ..waiter() });
        assert_eq!(line.mean_cost(), mean);
    }
}

#[test]
fn watched_caller_is_counted_once_and_only_while_it_waits() {
    let (mut line, is_watched) = (line_of([1]), true);
    for place in [2, 3, 3] {
        stand(
            &mut line,
            place,
            Waiter {
                is_watched,
                ..waiter()
            },
        );
    }
    assert_eq!(line.watched, 2);
    line.leave(2, &mut Wakers::default());
    assert_eq!(line.watched, 1);
}

#[test]
fn count_ahead_is_exact_for_all_when_places_are_spread_evenly() {
    let places = [100, 110, 120, 130, 140];
    let line = line_of(places);
    assert_eq!(places.map(|place| line.ahead_of(place)), [0, 1, 2, 3, 4]);
}

#[test]
fn count_ahead_is_exact_at_both_ends_however_places_are_spread() {
    let line = line_of([10, 90, 91, 92, 100]);
    for (place, ahead) in [(5, 0), (10, 0), (90, 1), (100, 4), (101, 5)] {
        assert_eq!(line.ahead_of(place), ahead, "of {place}");
    }
}

#[test]
fn another_can_use_a_turn_only_if_it_ends_before_their_deadline() {
    let (mut line, deadline) = (line_of([1]), Some(ms(5_000)));
    stand(
        &mut line,
        2,
        Waiter {
            deadline,
            ..waiter()
        },
    );
    assert!(line.has_other_who_can(1, ms(4_999)));
    assert!(!line.has_other_who_can(1, ms(5_000)));
    assert!(line.has_other_who_can(2, ms(5_000)));
}

#[test]
fn second_and_last_look_in_within_seconds_of_each_turn() {
    let line = line_of(1..=5);
    for place in [2, 5, 6] {
        assert_eq!(
            line.look_in(place, ms(60_000), ms(60_000)),
            ms(3_000),
            "{place}"
        );
    }
}

#[test]
fn middle_of_the_line_looks_in_by_its_own_turn_and_sooner_while_it_is_new() {
    let line = line_of(1..=5);
    let cases = [
        (60_000, 100_000, 60_000),
        (60_000, 5_000, 15_000),
        (60_000, 0, 3_000),
        (1_000, 100_000, 3_000),
    ];
    for (rest, waited, after) in cases {
        for place in [3, 4] {
            assert_eq!(line.look_in(place, ms(rest), ms(waited)), ms(after));
        }
    }
}

#[test]
fn back_of_the_line_hears_of_a_delay_only_if_it_adds_over_an_eighth() {
    let (mut line, is_watched) = (Line::default(), true);
    // The wait that the whole line is first told is 80 s.
    for (end, woken) in [(100_000, 300), (110_000, 256), (110_001, 300)] {
        for place in 1..=300 {
            stand(
                &mut line,
                place,
                Waiter {
                    is_watched,
                    ..waiter()
                },
            );
        }
        let mut wakers = Wakers::default();
        line.wake_watched(ms(end), ms(20_000), &mut wakers);
        assert_eq!(wakers.others.len(), woken, "ending at {end}");
    }
}

#[test]
fn places_given_up_behind_a_caller_never_make_it_seem_first_or_second() {
    let line = line_of([1, 2, 3, 1_000]);
    assert_eq!([1, 2, 3, 1_000].map(|it| line.ahead_of(it)), [0, 1, 2, 3]);
}
