use super::{Number, Traffic};

#[test]
fn running_attempts_weigh_their_cost_until_they_end() {
    let traffic = Traffic::default();
    let [small, large, plain] = [2, 500, 1].map(|cost| traffic.begin(cost));
    assert_eq!((traffic.running(), traffic.running_cost()), (3, 503.0));

    traffic.end(&large, true);
    assert_eq!((traffic.running(), traffic.running_cost()), (2, 3.0));

    traffic.end(&small, false);
    traffic.end(&plain, false);
    assert_eq!((traffic.running(), traffic.running_cost()), (0, 0.0));
    assert_eq!(traffic.successes(), 1);
}

#[test]
fn no_cost_and_a_cost_that_no_quota_could_hold_count_as_one() {
    for cost in [0, 1 << 33, u64::MAX] {
        let traffic = Traffic::default();
        let ticket = traffic.begin(cost);
        assert_eq!(traffic.running_cost(), 1.0, "{cost}");
        traffic.end(&ticket, true);
        assert_eq!(traffic.running_cost(), 0.0, "{cost}");
    }
}

#[test]
fn numbers_keep_their_order_when_the_count_wraps() {
    let (last, wrapped) = (Number(usize::MAX), Number(0));
    assert!(last.precedes(wrapped));
    assert!(!wrapped.precedes(last));
    assert!(!last.precedes(last));
}
