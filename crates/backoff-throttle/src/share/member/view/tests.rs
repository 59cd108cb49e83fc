use std::f64::consts::TAU;
use std::time::Duration;

use super::super::super::format::{Levels, WHOLE};
use super::super::super::message::Digest;
use super::View;

/// So many members, who all use the whole of their shares.
fn busy(members: u64) -> Levels {
    Levels {
        members,
        calling: members,
        appetite: members * WHOLE,
        ..Levels::default()
    }
}

fn seated(seats: &[u32]) -> Levels {
    Levels {
        full_seats: seats.iter().map(|seat| 1 << seat).sum(),
        ..busy(seats.len() as u64)
    }
}

/// Returns the attempts that are news. The fleet makes one in each millisecond.
fn hear(view: &mut View, epoch: u64, others: Levels, millis: u64) -> u64 {
    let digest = Digest {
        epoch,
        seat: 6,
        counts: vec![millis],
        levels: others.write().into_iter().map(u64::from).collect(),
        notes: vec![],
    };
    let now = Duration::from_millis(millis);
    view.update(&digest, &Levels::default(), now).attempts
}

/// The members, those that are calling, and their appetite.
fn size(view: &View) -> [u64; 3] {
    let others = view.others;
    [others.members, others.calling, others.appetite / WHOLE]
}

#[test]
fn members_that_start_together_are_waited_for_300_ms() {
    let mut view = View::default();
    let cases = [(0, 3, [3, 3, 3]), (299, 1, [3, 3, 1]), (300, 1, [1, 1, 1])];
    for (now, members, expected) in cases {
        hear(&mut view, 1, busy(members), now);
        assert_eq!(size(&view), expected, "at {now}");
        assert!(!view.has_missed);
    }
}

#[test]
fn others_are_as_they_were_for_2500_ms_after_a_miss_or_a_loss_of_data() {
    for (has_missed, epoch) in [(true, 1), (false, 2)] {
        let mut view = View::default();
        hear(&mut view, 1, busy(3), 0);
        if has_missed {
            view.miss();
        }
        for (now, members) in [(1000, 3), (2000, 3), (3499, 3), (3500, 1)] {
            hear(&mut view, epoch, busy(1), now);
            assert_eq!(size(&view), [members; 3], "at {now}");
            assert_eq!(view.has_missed, now < 3500);
        }
    }
}

#[test]
fn counts_are_news_only_after_a_short_gap_in_one_epoch() {
    let mut view = View::default();
    let cases = [
        (1, 1000, 0),
        (1, 3999, 2999),
        (1, 6999, 0),
        (1, 7000, 1),
        (2, 7100, 0),
        (2, 7200, 100),
    ];
    for (epoch, now, attempts) in cases {
        assert_eq!(hear(&mut view, epoch, busy(1), now), attempts, "at {now}");
    }
}

#[test]
fn phases_of_neighbours_are_far_apart() {
    for (seat, thousandths) in [(0, 0), (1, 618), (2, 236), (3, 854), ((1 << 60) + 1, 618)] {
        let view = View {
            seat,
            ..View::default()
        };
        assert_eq!((view.phase() * 1000.0) as u32, thousandths);
    }
}

#[test]
fn place_is_by_seat_among_those_that_use_their_shares() {
    for (seat, place) in [(0, 0.0), (2, 0.25), (6, 0.5), (127, 0.75), (128 + 6, 0.5)] {
        let view = View {
            seat,
            others: seated(&[1, 4, 9]),
            ..View::default()
        };
        assert_eq!(view.place(), place, "seat {seat}");
    }
}

#[test]
fn place_is_the_phase_if_the_seats_do_not_account_for_the_appetite() {
    let unseated = Levels {
        appetite: 3 * WHOLE,
        ..seated(&[1, 4])
    };
    for others in [unseated, seated(&[1, 6, 9])] {
        let mut view = View::default();
        hear(&mut view, 1, others, 0);
        assert_eq!(view.place(), view.phase());
    }
}

/// Each of them is so many turns from its place.
fn drifted(levels: Levels, turns: f64) -> Levels {
    let (sin, cos) = (turns * TAU).sin_cos();
    let drift = [cos, sin].map(|it| ((1.0 + it) * levels.appetite as f64) as u64);
    Levels { drift, ..levels }
}

fn after_exchanges(count: u64, others: Levels) -> View {
    let mut view = View::default();
    (0..count).for_each(|now| _ = hear(&mut view, 1, others, now));
    view
}

#[test]
fn line_begins_at_the_place_that_moves_its_members_least() {
    for (turns, place) in [
        (0.0, 0.5),
        (0.12, 0.5),
        (0.13, 0.75),
        (0.4, 1.0),
        (-0.2, 0.25),
    ] {
        let view = after_exchanges(4, drifted(seated(&[1, 4, 9]), turns));
        let own = drifted(busy(1), turns);
        assert_eq!(view.place_in_line(&own), Some(place), "{turns} turns");
    }
}

#[test]
fn line_forms_once_the_same_members_have_used_whole_shares_three_times_more() {
    let (own, others) = (busy(1), seated(&[1, 4, 9]));
    assert!(after_exchanges(3, others).place_in_line(&own).is_none());
    let mut view = after_exchanges(4, others);
    assert!(view.place_in_line(&own).is_some());
    assert!(view.place_in_line(&busy(0)).is_none());
    hear(&mut view, 1, seated(&[1, 4, 10]), 4);
    assert!(view.place_in_line(&own).is_none());

    let appetite = 3 * WHOLE + WHOLE / 2;
    let uneven = after_exchanges(4, Levels { appetite, ..others });
    assert!(uneven.place_in_line(&own).is_none());
}
