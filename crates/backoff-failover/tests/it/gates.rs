//! How a call deals with its own gates, and with each target's.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use backoff_failover::gate::{Admission, Ask, Report};
use backoff_failover::*;
use backoff_tokio::TokioTimer;
use tokio::time::sleep;

use crate::world::Fault::*;
use crate::world::{POLICY, World, target};
use crate::{ms, secs};

/// Opens at a set time, refuses every retry, and tells the time left of each asking.
struct Door {
    opens: Duration,
    asked: Sender<Option<Duration>>,
}

fn opening_in(wait: Duration) -> Door {
    let (opens, asked) = (TokioTimer.now() + wait, channel().0);
    Door { opens, asked }
}

impl Gate for Door {
    type Pass = ();

    fn reserve(&self, (): &mut (), _: &Ask<'_>) -> Result<(), Stop> {
        Err(Stop::Refused("no retries"))
    }

    fn admit(&self, (): &mut (), ask: &Ask<'_>) -> Admission {
        _ = self.asked.send(ask.time_left());
        match self.opens.saturating_sub(ask.now()) {
            Duration::ZERO => Admission::Go,
            wait => Admission::Wait(wait),
        }
    }

    fn end(&self, (): &mut (), _: &Report<'_>) {}
}

#[tokio::test(start_paused = true)]
async fn hold_on_a_targets_throttle_sends_calls_to_the_next() {
    let world = World::new([None, None]);
    world
        .target(0)
        .throttle()
        .hold_until(TokioTimer.now() + secs(5));
    assert_eq!(world.call(POLICY).await.unwrap(), "b");
}

#[tokio::test(start_paused = true)]
async fn call_that_waits_at_its_own_gate_keeps_its_turn() {
    let world = World::of(["a", "b"].map(|name| target(name).with_rank(0)));
    for _ in 0..2 {
        let settings = Settings::new(POLICY).gate(Arc::new(opening_in(secs(1))));
        world.call(settings).await.unwrap();
    }
    assert_eq!(world.attempts(), "a@1 b@2");
}

#[tokio::test(start_paused = true)]
async fn probe_that_was_not_made_is_due_again_at_once() {
    let world = World::new([Some(Spent), None]);
    world.call(POLICY).await.unwrap();
    world.set(0, None);
    sleep(secs(30)).await;
    let settings = Settings::new(POLICY).gate(Arc::new(opening_in(ms(100))));
    assert_eq!(world.call(settings).await.unwrap(), "a");
}

#[tokio::test(start_paused = true)]
async fn newcomer_to_two_lines_shows_twice_its_time_and_then_what_it_has() {
    let (asked, times) = channel();
    let first = target("a").with_gate(Door {
        asked,
        ..opening_in(secs(1))
    });
    let world = World::of([first, target("b").with_gate(opening_in(secs(5)))]);
    assert_eq!(world.call(POLICY.deadline(secs(10))).await.unwrap(), "a");
    assert_eq!(
        Vec::from_iter(times.try_iter()),
        [Some(secs(20)), Some(secs(9))]
    );
}

#[tokio::test(start_paused = true)]
async fn retry_that_a_target_refused_does_not_slip_in_at_the_next_asking() {
    let world = World::of([target("a").with_gate(opening_in(secs(0))), target("b")]);
    world.set(0, Some(Down));
    world.set(1, Some(Busy(20)));
    assert!(world.call(POLICY.max_attempts(3)).await.is_err());
    assert_eq!(world.attempts(), "a@0 b@0 b@20");
}
