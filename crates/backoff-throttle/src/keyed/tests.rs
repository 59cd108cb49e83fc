use std::sync::Arc;

use super::{Throttle, Throttles};

#[test]
fn set_is_empty_until_a_key_is_asked_for() {
    let set = Throttles::<u32>::new();
    assert!(set.is_empty());
    set.get(&1);
    assert!(!set.is_empty());
}

#[test]
fn set_is_swept_again_only_once_it_has_doubled() {
    let set = Throttles::<u32>::new();
    let held: Vec<Arc<Throttle>> = (0..64).map(|key| set.get(&key)).collect();
    for key in 64..128 {
        set.get(&key);
    }
    assert_eq!(set.len(), 128);
    set.get(&128);
    assert_eq!(set.len(), held.len() + 1);
}
