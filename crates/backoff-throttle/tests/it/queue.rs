//! Who goes next, and what it costs to wait.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use backoff_core::{Stop, Verdict, retry_on};
use backoff_throttle::Throttle;
use futures::future::join;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

use crate::scene::{ONCE, Scene, Task, ms, secs};

fn queue<const N: usize>(scene: &Scene) -> [Task<'_>; N] {
    [(); N].map(|()| Task::waiting(scene.call(ONCE)))
}

#[test]
fn a_newcomer_takes_a_permit_only_if_there_is_one_for_each_who_has_not_woken() {
    for (permits, goes) in [(2, false), (3, true)] {
        let (clock, throttle) = (
            Default::default(),
            Throttle::new().max_requests(permits, secs(1)),
        );
        let scene = Scene { clock, throttle };
        (0..permits).for_each(|_| drop(scene.begin()));
        let [mut head, mut second] = queue(&scene);
        scene.clock.advance(secs(1));
        let mut newcomer = pin!(scene.call(ONCE));
        assert_eq!(newcomer.as_mut().now_or_never().is_some(), goes);
        assert!(second.poll().is_none() && head.poll().is_some() && second.poll().is_some());
    }
}

#[test]
fn only_the_head_leaving_wakes_anyone_and_only_the_next() {
    let scene = Scene::held_until(secs(1));
    let [head, second, mut third, fourth] = queue(&scene);
    drop(second);
    assert!(!head.was_woken() && !third.was_woken());
    drop(head);
    assert!(third.was_woken() && !fourth.was_woken());
    scene.clock.advance(secs(1));
    assert_eq!(third.poll().unwrap().unwrap(), secs(1));
    assert!(fourth.was_woken());
}

#[test]
fn a_cancelled_head_gives_up_its_place_before_it_is_dropped() {
    let scene = Scene::held_until(secs(10));
    let mut head = Task::waiting(scene.call(ONCE).cancel_on(scene.clock.sleep(secs(1))));
    scene.clock.advance(secs(1));
    let stopped = head.poll().unwrap().unwrap_err();
    assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Cancelled, 0));
    assert_eq!(scene.clock.block_on(scene.call(ONCE)).unwrap(), secs(10));
}

#[test]
fn a_caller_deep_in_the_queue_stops_by_its_deadline() {
    let scene = Scene::held_until(secs(1));
    let ahead: FuturesUnordered<_> = (0..1000).map(|_| scene.call(ONCE)).collect();
    let hurried = async {
        scene.clock.sleep(ms(1)).await;
        let stopped = scene.call(ONCE).timeout(secs(2)).await.unwrap_err();
        assert_eq!(stopped.stop(), Stop::Deadline);
        scene.now()
    };
    let (passed, stopped_at) = scene.clock.block_on(join(ahead.count(), hurried));
    assert_eq!(passed, 1000);
    // Those ahead might all leave, so it stays until the next turn is itself too late.
    assert!((ms(1900)..=ms(2001)).contains(&stopped_at));
}

#[test]
fn ten_thousand_waiters_go_in_order_for_a_few_polls_each() {
    let scene = Scene::one_each(ms(20));
    let (order, most_polls) = (RefCell::new(Vec::new()), Cell::new(0));
    let caller = async |id: u32| {
        let operation = |_| {
            order.borrow_mut().push(id);
            async { Ok::<_, Verdict>(()) }
        };
        let call = retry_on(scene.clock.clone(), ONCE, operation).throttle(&scene.throttle);
        let (mut call, mut polls) = (pin!(call), 0);
        let counted = poll_fn(|cx| {
            polls += 1;
            call.as_mut().poll(cx)
        });
        _ = counted.await;
        // The last in the queue looks in every few seconds.
        most_polls.set(most_polls.get().max(if id < 9_999 { polls } else { 0 }));
    };
    let callers: FuturesUnordered<_> = (0..10_000).map(&caller).collect();
    scene.clock.block_on(callers.count());
    assert!(order.into_inner().into_iter().eq(0..10_000));
    assert!(scene.now() > secs(100), "the queue was not kept waiting");
    assert!(most_polls.get() <= 12, "{} polls", most_polls.get());
}

#[test]
fn callers_that_are_not_polled_are_passed_and_keep_their_places() {
    let scene = Scene::one_each(secs(1));
    drop(scene.begin());
    let [mut first, mut second] = queue(&scene);
    // The next turn, then three seconds to look in, and a second's grace.
    assert_eq!(scene.clock.block_on(scene.call(ONCE)).unwrap(), secs(5));
    assert!(second.was_woken());
    let [mut newcomer] = queue(&scene);
    assert!(second.poll().is_none() && first.poll().is_none());
    scene.clock.advance(secs(1));
    assert!(newcomer.poll().is_none() && second.poll().is_none());
    assert!(first.poll().is_some());
}

#[test]
fn the_head_has_a_whole_second_for_each_turn() {
    let scene = Scene::held_until(secs(1));
    let [mut head, second, mut third] = queue(&scene);
    scene.clock.advance(secs(9));
    assert!(third.poll().is_none());
    scene.clock.advance(ms(999));
    assert!(third.poll().is_none());
    drop(second);
    scene.throttle.hold_until(secs(11));
    assert!(head.poll().is_none());
    scene.clock.advance(secs(2));
    assert!(third.poll().is_none(), "the head was heard from");
    scene.clock.advance(secs(1));
    assert!(third.poll().is_some());
}

#[test]
fn a_busy_consumer_of_buffered_calls_does_not_deadlock() {
    let scene = Scene::held_until(secs(1));
    let pages = futures::stream::iter(0..20).map(|_| scene.call(ONCE));
    let saved = pages.buffered(5).then(async |page| {
        page.unwrap();
        scene.call(ONCE).await.unwrap()
    });
    assert_eq!(scene.clock.block_on(saved.count()), 20);
}

#[test]
fn a_turn_is_kept_while_a_second_throttle_waits() {
    let (scene, second) = (Scene::held_until(secs(1)), Throttle::new());
    second.hold_until(ms(1100));
    let call = scene.call(ONCE).throttle(&second);
    assert_eq!(scene.clock.block_on(call).unwrap(), ms(1100));
}

#[test]
fn a_new_hold_takes_a_turn_back_and_frees_the_second_queue() {
    let (scene, second) = (Scene::held_until(Duration::ZERO), Throttle::new());
    second.hold_until(secs(1));
    let mut both = Task::waiting(scene.call(ONCE).throttle(&second));
    scene.throttle.hold_until(secs(30));
    scene.clock.advance(secs(1));
    assert!(both.poll().is_none());
    let other = retry_on(scene.clock.clone(), ONCE, async |_| {
        Ok::<_, Verdict>(scene.now())
    });
    assert_eq!(
        scene.clock.block_on(other.throttle(&second)).unwrap(),
        secs(1)
    );
    scene.clock.advance(secs(29));
    assert!(both.poll().is_some());
}
