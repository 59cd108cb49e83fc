use std::time::Duration;

use super::{
    Counts, HOLD, Levels, Note, ORDERS, Orders, Post, Quota, Rejection, find, note, quota_slot,
};

const SECOND: Duration = Duration::from_secs(1);
const NOW: Duration = Duration::from_secs(200_000);

#[test]
fn counts_keep_their_order_and_wrap() {
    let counts = Counts {
        attempts: 1,
        cost: Post::WRAP + 2,
        successes: 3,
        rejections: 4,
    };
    assert_eq!(counts.write(), [1, 2, 3, 4]);
}

#[test]
fn missing_count_is_zero_and_an_extra_one_is_ignored() {
    let risen = Counts::between(&[10, 20], &[11, 22, 3, 4, 99]);
    assert_eq!(risen.write(), [1, 2, 3, 4]);
}

#[test]
fn levels_keep_their_order_with_the_lowest_seats_first() {
    let levels = Levels {
        members: 1,
        calling: 2,
        appetite: 3,
        hungry: 4,
        running: 5,
        claimed: 6,
        short: 7,
        spent: [8, 9],
        full_seats: 0x0000000d_0000000c_0000000b_0000000a,
        drift: [14, 15],
    };
    let numbers = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    assert_eq!(levels.write(), numbers);

    let sums = numbers.map(|number| u64::from(number) + 100);
    assert_eq!(Levels::of_others(&sums, &[100; 15]).write(), numbers);
}

#[test]
fn level_stays_within_its_bounds() {
    let others = Levels::of_others(&[1, u64::MAX], &[2]);
    assert_eq!(
        (others.members, others.calling, others.running),
        (0, Post::WRAP, 0)
    );
    assert_eq!(others.write()[1], u32::MAX);
}

#[test]
fn orders_keep_their_order_and_may_grow() {
    let orders = Orders {
        term: 2,
        leader: 3,
        are_last: false,
        slowdowns: 4,
        hold: Some(-0.5),
        paces: [Some(5.0), None],
        dealt: [6.5, 7.0],
        slots: Some(8),
        are_settled: true,
    };
    let body = "2.0 3.0 0.0 4.0 -0.5 5.0 6.5 - 7.0 8.0 1.0";
    assert_eq!(orders.write(), body);
    assert_eq!(Orders::read(body), Some(orders));
    assert_eq!(Orders::read(&[body, "later"].join(" ")), Some(orders));
}

#[test]
fn orders_that_make_no_sense_are_refused() {
    let (term, hold, pace, cost_pace, slots) = (0, 4, 5, 7, 9);
    for (field, sound, unsound) in [
        (term, "0", "-"),
        (term, "0", "NaN"),
        (hold, "86400", "86401"),
        (hold, "-86400", "-86401"),
        (pace, "1e-6", "1e-7"),
        (cost_pace, "1e30", "1e31"),
        (slots, "1", "0"),
    ] {
        let read = |word: &str| {
            let mut words = ["1"; 11];
            words[field] = word;
            Orders::read(&words.join(" "))
        };
        assert!(read(sound).is_some(), "{sound} in field {field}");
        assert_eq!(read(unsound), None, "{unsound} in field {field}");
    }
    assert_eq!(Orders::read(&["1"; 10].join(" ")), None);
}

#[test]
fn rejection_keeps_its_order() {
    let rejection = Rejection {
        call: 9,
        slowdowns: None,
        lag: 0.25,
        hint: Some(SECOND),
        cost: 40,
    };
    let body = "9.0 - 0.25 1.0 40.0";
    assert_eq!(rejection.write(), body);
    assert_eq!(Rejection::read(body), Some(rejection));
}

#[test]
fn each_kind_of_quota_has_its_own_slot() {
    let steady = [Quota::requests(), Quota::cost()];
    assert_eq!(steady.map(|it| quota_slot(&it)), [0, 1]);
    assert_eq!(steady.map(|it| quota_slot(&it.with_reset(SECOND))), [2, 3]);
}

#[test]
fn note_is_never_early_nor_out_of_reach() {
    let little = Duration::from_micros(1500);
    for (at, millis) in [
        (NOW + little, 2),
        (NOW - little, -1),
        (Duration::MAX, Note::REACH),
        (Duration::ZERO, -Note::REACH),
    ] {
        assert_eq!(note(HOLD, at, String::new(), NOW).millis, millis);
    }
}

#[test]
fn note_that_is_out_of_bounds_is_not_found() {
    let day = 86_400 * SECOND;
    for (topic, millis, bytes, at) in [
        (HOLD, Note::REACH, 0, Some(NOW + day)),
        (HOLD, Note::REACH + 1, 0, None),
        (ORDERS, -Note::REACH, 0, Some(NOW - day)),
        (ORDERS, -Note::REACH - 1, 0, None),
        (ORDERS, 0, 256, Some(NOW)),
        (ORDERS, 0, 257, None),
        (ORDERS, 1, 0, None),
    ] {
        let notes = [Note::new(topic, millis, "x".repeat(bytes))];
        let found = find(&notes, topic, NOW).map(|(at, _)| at);
        assert_eq!(found, at, "topic {topic}, {millis} ms, {bytes} bytes");
    }
}
