use super::super::Throttle;
use super::super::caller::{Caller, ms};
use crate::dismissals::Dismissals;
use backoff_core::gate::{Admission, Outcome};

fn queue(expected: Option<u64>, ask_in: Option<u64>) -> Admission {
    Admission::Queue {
        expected: expected.map(ms),
        ask_in: ask_in.map(ms),
    }
}

#[test]
fn each_turn_earns_a_dismissal_up_to_eight_unless_all_are_spent() {
    for (spent, turns, left) in [(0, 0, 8), (5, 2, 5), (7, 1, 2), (1, 3, 8), (8, 3, 0)] {
        let mut dismissals = Dismissals::new();
        assert!((0..spent).all(|_| dismissals.spend()));
        (0..turns).for_each(|_| dismissals.earn());
        let allowed = (0..20).filter(|_| dismissals.spend()).count();
        assert_eq!(allowed, left, "{spent} spent, then {turns} turns");
    }
}

#[test]
fn caller_that_was_passed_returns_to_the_front_and_waits_only_for_its_own_cost() {
    let throttle = Throttle::new().max_cost(100, ms(10_000));
    Caller::of(&throttle).costing(100).goes(0);
    let [small, middling, _large] =
        [10, 50, 100].map(|cost| Caller::of(&throttle).costing(cost).waits(0));
    middling.waits(10_000).goes(11_000);
    small.goes(11_000);
}

#[test]
fn caller_asks_again_at_its_last_chance_if_that_is_still_to_come() {
    // Calls take 2 s. It is now 2 s, and the next turn is at 3 s.
    for (deadline, ask_in) in [(9_000, 1_000), (4_500, 500), (4_001, 1), (4_000, 1_000)] {
        let throttle = Throttle::new().max_requests(1, ms(3_000));
        Caller::of(&throttle)
            .goes(0)
            .ends(Outcome::Succeeded, 2_000);
        let admission = Caller::of(&throttle).until(deadline).ask(2_000);
        assert_eq!(admission, queue(Some(1_000), Some(ask_in)), "{deadline}");
    }
}

#[test]
fn head_sleeps_until_a_slot_is_free_while_the_second_looks_in() {
    let throttle = Throttle::new().max_running(1);
    Caller::of(&throttle).goes(0);
    // No call has ended, so nothing says how long one takes.
    assert_eq!(Caller::of(&throttle).ask(500), queue(None, None));
    assert_eq!(Caller::of(&throttle).ask(500), queue(Some(0), Some(3_000)));
}

#[test]
fn second_looks_in_after_the_next_turn_while_there_are_slots_to_spare() {
    let throttle = Throttle::new().max_requests(1, ms(10_000)).max_running(2);
    Caller::of(&throttle).goes(0);
    assert_eq!(
        Caller::of(&throttle).ask(0),
        queue(Some(10_000), Some(10_000))
    );
    assert_eq!(
        Caller::of(&throttle).ask(0),
        queue(Some(20_000), Some(13_000))
    );
}
