use super::super::Throttle;
use super::super::caller::{Caller, ms};
use backoff_core::gate::Admission;
use backoff_core::gate::Outcome::NotMade;

#[test]
fn kept_turn_is_good_for_a_second_from_when_it_was_first_given() {
    for (now, is_good) in [(1_000, true), (1_001, false)] {
        let throttle = Throttle::new().max_requests(1, ms(10_000)).max_running(1);
        let kept = Caller::of(&throttle).goes(0).ends(NotMade, 0);
        Caller::of(&throttle).waits(0);
        let mut kept = kept.goes(500).ends(NotMade, 500);
        assert_eq!(kept.ask(now) == Admission::Go, is_good, "at {now}");
    }
}

#[test]
fn kept_turn_waits_if_its_slot_has_been_filled() {
    let throttle = Throttle::new().max_running(1);
    let kept = Caller::of(&throttle).goes(0).ends(NotMade, 0);
    Caller::of(&throttle).goes(0);
    kept.waits(100);
    assert_eq!(throttle.running(), 1);
}

#[test]
fn turn_that_was_kept_twice_still_goes_back_to_the_learned_pace() {
    let throttle = Throttle::new();
    let one_a_second = [Some(1.0), None];
    throttle.change(|it| {
        it.learner(ms(0))
            .take_over(one_a_second, None, false, 1.0, ms(0))
    });
    let kept = Caller::of(&throttle).goes(500).ends(NotMade, 500);
    let kept = kept.goes(600).ends(NotMade, 600);
    let next = Caller::of(&throttle).waits(600);
    kept.leaves();
    next.goes(600);
}
