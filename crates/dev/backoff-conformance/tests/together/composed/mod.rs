//! Forms of call, gates, guards, timeouts and servers, composed at random.
//!
//! `draw.rs` draws a `Setup` from a seed, `world.rs` builds its servers and gates, `forms.rs` and
//! `loopback.rs` make its calls, and `invariants.rs` says what must then hold.
//!
//! A failure prints its seed and its set-up. `SEEDS=17..18` runs that one again, and
//! `SEEDS=0..100000` searches further.

mod draw;
mod forms;
mod invariants;
mod loopback;
mod server;
mod setup;
mod world;

use std::cell::Cell;
use std::ops::Range;
use std::panic::catch_unwind;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::{sleep, timeout};

use self::invariants::Ended;
use self::setup::{Call, Medium, Setup, Stopping};
use self::world::World;
use crate::{ms, run, secs};

/// Longer than all the calls of a case take, one after another.
const PATIENCE: Duration = secs(3000);

#[test]
fn async_calls_keep_every_invariant() {
    check(Medium::Paused, 0..400);
}

#[test]
fn blocking_calls_keep_every_invariant() {
    check(Medium::Blocking, 0..150);
}

#[test]
fn requests_over_loopback_keep_every_invariant() {
    check(Medium::Loopback, 0..12);
}

fn check(medium: Medium, usual: Range<u64>) {
    let chosen = std::env::var("SEEDS").ok().map(|text| {
        let (start, end) = text.split_once("..").expect("a range");
        start.parse().unwrap()..end.parse().unwrap()
    });
    for seed in chosen.unwrap_or(usual) {
        let case = move || play(Setup::draw(medium, seed));
        let is_kept = catch_unwind(|| run(medium != Medium::Loopback, case)).is_ok();
        assert!(is_kept, "seed {seed}: {}", Setup::draw(medium, seed));
    }
}

async fn play(setup: Setup) {
    let world = &World::new(setup);
    let _logging = world.log.capture();
    let (together, in_turn) = world.setup.calls.split_at(world.setup.together);
    let mut ends = join_all(together.iter().map(|call| make(world, call))).await;
    for call in in_turn {
        ends.push(make(world, call).await);
    }
    // A body that was dropped is let go by a task.
    sleep(ms(10)).await;
    invariants::check(world, &ends);
}

async fn make(world: &World, call: &Call) -> Ended {
    sleep(call.delay).await;
    let began = Cell::new(world.now());
    let made = match world.setup.medium {
        Medium::Loopback => loopback::call(world, call),
        Medium::Paused | Medium::Blocking => forms::call(world, call, &began),
    };
    let limit = match call.stopping {
        Stopping::Dropped(after) => after,
        Stopping::Never | Stopping::Cancelled(_) => PATIENCE,
    };
    let result = timeout(limit, made).await.ok();
    let took = world.now() - began.get();
    Ended { result, took }
}
