//! A throttle for each key.

use std::sync::Arc;

use backoff_core::{Clock, ManualClock, Verdict, blocking};
use backoff_throttle::{Throttle, Throttles};

use crate::scene::{LIMITED, ONCE, secs};

#[test]
fn each_key_has_its_own_made_for_it() {
    let set: Throttles<String> = Throttles::from_fn(|key| Throttle::new().max_running(key.len()));
    assert!(set.is_empty());
    assert_eq!(
        ["a", "bb"].map(|key| set.get(key).running_limit()),
        [Some(1), Some(2)]
    );
    assert!(Arc::ptr_eq(&set.get("a"), &set.get("a")));
    assert_eq!((set.len(), set.all().len()), (2, 2));
}

#[test]
fn keys_over_time_take_bounded_memory_even_if_each_was_rejected() {
    let (set, clock) = (Throttles::<u32>::new(), ManualClock::new());
    for key in 0..20_000 {
        let call = blocking::retry_on(clock.clone(), ONCE, |_| Err::<(), _>(LIMITED));
        call.throttle(set.get(&key)).call().unwrap_err();
        clock.advance(secs(1));
        assert!(set.len() <= 200);
    }
}

#[test]
fn one_that_is_in_use_or_has_something_to_enforce_is_kept() {
    let set = Throttles::<u32>::from_fn(|_| Throttle::new().max_requests(1, secs(5000)));
    let (clock, kept) = (ManualClock::new(), set.get(&0));
    set.get(&1).hold_until(secs(9000));
    let call = blocking::retry_on(clock.clone(), ONCE, |_| Ok::<_, Verdict>(()));
    call.throttle(set.get(&2)).call().unwrap();
    set.get(&3).set_limits(&Throttle::new().max_running(7));
    (4..1000).for_each(|key| _ = set.get(&key));
    assert!(set.len() <= 64 && Arc::ptr_eq(&kept, &set.get(&0)));
    assert_eq!(set.get(&3).running_limit(), Some(7));
    assert_eq!(set.get(&1).held_until(), Some(secs(9000)));
    assert_eq!(set.get(&2).expected_wait(1, &|| clock.now()), secs(5000));
}

#[test]
fn spike_of_keys_is_forgotten_by_a_trickle_of_calls_that_no_throttle_holds() {
    let (set, clock) = (Throttles::<u32>::new(), ManualClock::new());
    let call = |key: u32, result: Result<(), Verdict>| {
        let call = blocking::retry_on(clock.clone(), ONCE, |_| result);
        call.throttle(set.get(&key)).call().is_ok()
    };
    assert!((1..=5000).all(|key| !call(key, Err(LIMITED))) && set.len() == 5000);
    clock.advance(secs(600));
    assert!(call(0, Ok(())) && call(0, Ok(())));
    assert_eq!(set.len(), 1);
}
