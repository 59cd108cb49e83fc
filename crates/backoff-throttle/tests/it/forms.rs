//! The loop form and streams, which outlive an attempt and a wait.

use std::pin::pin;

use backoff_core::stream::retry_stream_on;
use backoff_core::{Budget, Policy, Reason, Retrier, Stop, Verdict, blocking};
use backoff_throttle::Throttle;
use futures::{StreamExt, stream};

use crate::scene::{LIMITED, ONCE, Scene, Task, ms, secs};

#[test]
fn a_dropped_wait_leaves_the_line_though_its_retrier_lives_on() {
    let scene = Scene::held_until(secs(1));
    let mut retrier =
        Retrier::<_, Verdict, _>::on(scene.clock.clone(), ONCE).throttle(&scene.throttle);
    drop(Task::waiting(retrier.ready()));
    assert_eq!(scene.clock.block_on(scene.call(ONCE)).unwrap(), secs(1));
    assert_eq!(scene.throttle.waiting(), 0);
}

#[test]
fn a_dropped_wait_gives_back_a_turn_that_it_has_not_used() {
    let (scene, second) = (Scene::one_each(secs(9)), Throttle::new());
    second.hold_until(ms(100));
    let retrier = Retrier::<_, Verdict, _>::on(scene.clock.clone(), ONCE);
    let mut retrier = retrier.throttle(&scene.throttle).throttle(&second);
    drop(Task::waiting(retrier.ready()));
    scene.clock.block_on(retrier.ready()).unwrap();
    assert_eq!(scene.now(), ms(100));
}

#[test]
fn each_attempt_of_a_loop_needs_its_own_turn() {
    let scene = Scene::one_each(secs(9));
    let retrier = blocking::Retrier::<_, Verdict, _>::on(scene.clock.clone(), ONCE);
    let mut retrier = retrier.throttle(&scene.throttle);
    retrier.ready().unwrap();
    retrier.ready().unwrap();
    assert_eq!(scene.now(), secs(9));
}

#[test]
fn rejection_of_an_attempt_that_took_no_turn_holds_the_others() {
    let scene = Scene::default();
    let mut retrier = blocking::Retrier::on(scene.clock.clone(), ONCE).throttle(&scene.throttle);
    retrier.wait(LIMITED.after(secs(3))).unwrap_err();
    assert_eq!(scene.throttle.held_until(), Some(secs(3)));
}

#[test]
fn a_stream_waits_to_open_and_its_rejection_holds_the_others() {
    let scene = Scene::held_until(secs(1));
    let items = retry_stream_on(scene.clock.clone(), Policy::DEFAULT, async |attempt| {
        let first = match attempt.number() {
            1 => Err(LIMITED.after(secs(5))),
            _ => Ok(scene.now()),
        };
        Ok(stream::iter([first, Err(LIMITED.after(secs(7)))]))
    });
    let mut items = pin!(items.throttle(&scene.throttle).into_stream());
    assert_eq!(
        scene.clock.block_on(items.next()).unwrap().unwrap(),
        secs(6)
    );
    assert_eq!(scene.throttle.held_until(), Some(secs(6)));
    let stopped = scene.clock.block_on(items.next()).unwrap().unwrap_err();
    assert_eq!(stopped.stop(), Stop::Committed);
    assert_eq!(scene.throttle.held_until(), Some(secs(13)));
}

#[test]
fn a_stream_that_is_dropped_in_line_does_not_block_it() {
    let scene = Scene::held_until(secs(1));
    let open = async |_| Ok(stream::empty::<Result<(), Verdict>>());
    let items = retry_stream_on(scene.clock.clone(), ONCE, open).throttle(&scene.throttle);
    drop(Task::waiting(items.into_stream().count()));
    assert_eq!(scene.clock.block_on(scene.call(ONCE)).unwrap(), secs(1));
}

#[test]
fn a_stream_refills_the_budget_once_however_many_items_it_has() {
    let (scene, budget) = (Scene::default(), Budget::new(5, 1.0));
    let items = retry_stream_on(scene.clock.clone(), Policy::DEFAULT, async |attempt| {
        let open = (attempt.number() == 3).then(|| stream::iter([Ok(1), Ok(2), Ok(3)]));
        open.ok_or(Reason::Network)
    });
    let items = items.budget(&budget).into_stream();
    assert_eq!(scene.clock.block_on(items.count()), 3);
    assert_eq!(budget.available(), 4);
}
