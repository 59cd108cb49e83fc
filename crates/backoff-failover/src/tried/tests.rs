use backoff_core::{Policy, Reason};

use super::*;
use crate::Failover;

#[test]
fn debug_names_the_target_and_shows_no_key() {
    let failover = Failover::new([Target::new("primary", "s3cr3t")]).unwrap();
    let (_route, usher) = failover.route(Policy::DEFAULT);
    let tried: Tried<_, _, Reason, _> = Tried {
        inner: "s3cr3t",
        usher: usher(),
    };
    let text = format!("{tried:?}");
    assert!(
        text.contains("primary") && !text.contains("s3cr3t"),
        "{text}"
    );
}
