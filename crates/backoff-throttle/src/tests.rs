use super::Throttle;
use super::caller::{Caller, clock_at, ms};

#[test]
fn expected_wait_counts_down_to_the_next_turn() {
    let throttle = Throttle::new().max_requests(1, ms(10_000));
    Caller::of(&throttle).goes(0);
    for (now, wait) in [(0, 10_000), (4_000, 6_000), (10_000, 0), (15_000, 0)] {
        assert_eq!(
            throttle.expected_wait(1, &clock_at(now)),
            ms(wait),
            "at {now}"
        );
    }
}
