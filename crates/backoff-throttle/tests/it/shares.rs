//! Priorities and tenants. Run with `--nocapture` for the figures.

use std::cell::RefCell;
use std::time::Duration;

use backoff_core::{Policy, Priority, Reason, Verdict, retry_on};
use backoff_throttle::Throttle;
use futures::StreamExt;
use futures::stream::FuturesUnordered;

use crate::scene::{ONCE, Scene, Task, ms, secs};
use crate::service::{BUSY, Class, peak, serve, spent};

const BATCH: Class = Class {
    priority: Priority::Low,
    ..BUSY
};
const CHAT: Class = Class {
    workers: 2,
    priority: Priority::High,
    pause: secs(2),
    ..BUSY
};

const fn tenant(name: &'static str, workers: u32, cost: u64) -> Class {
    Class {
        workers,
        tenant: Some(name),
        cost,
        ..BUSY
    }
}

fn ten_a_second(period: u64) -> Throttle {
    Throttle::new().max_requests(10 * period, secs(period))
}

#[track_caller]
fn assert_equal_shares(spent: &[u64]) {
    println!("shares {spent:?}");
    let mean = spent.iter().sum::<u64>() as f64 / spent.len() as f64;
    assert!(
        spent
            .iter()
            .all(|it| (*it as f64 / mean - 1.0).abs() < 0.15),
        "{spent:?}"
    );
}

#[test]
fn chat_waits_about_one_interval_behind_a_batch_that_fills_the_limit() {
    let own = Class {
        tenant: Some("a"),
        ..CHAT
    };
    for (throttle, rate, classes) in [
        (ten_a_second(60), None, [CHAT, BATCH]),
        (ten_a_second(1), None, [CHAT, BATCH]),
        (ten_a_second(60), None, [own, BATCH]),
        (ten_a_second(60), None, [CHAT, BUSY]),
        (Throttle::new(), Some(10.0), [CHAT, BATCH]),
    ] {
        let served = serve(&throttle, rate, &classes, secs(300));
        let mut waits: Vec<_> = served
            .iter()
            .filter(|it| it.class == 0)
            .map(|it| it.waited)
            .collect();
        waits.sort();
        let (median, used) = (waits[waits.len() / 2], served.len() as f64 / 3000.0);
        println!(
            "median wait {median:?}, 90th {:?}, used {used:.3}",
            waits[waits.len() * 9 / 10]
        );
        assert!(median <= ms(100) && used > 0.9, "{median:?}, {used}");
    }
}

#[test]
fn lower_priorities_keep_a_small_share() {
    let high = Class {
        priority: Priority::High,
        ..BUSY
    };
    let [high, normal, low] = spent(&serve(
        &ten_a_second(1),
        None,
        &[high, BUSY, BATCH],
        secs(300),
    ));
    println!("{high}, {normal}, {low}");
    assert!(
        high > 2700 && normal > low && low > 5,
        "{high}, {normal}, {low}"
    );
}

#[test]
fn queue_serves_by_priority_and_then_in_order() {
    let (scene, order) = (Scene::one_each(secs(1)), RefCell::new(Vec::new()));
    drop(scene.begin());
    let priorities = [Priority::Low, Priority::Normal, Priority::High].repeat(2);
    let call = async |(id, priority): (usize, Priority)| {
        scene.call(ONCE).priority(priority).await.unwrap();
        order.borrow_mut().push(id);
    };
    let calls: FuturesUnordered<_> = priorities.into_iter().enumerate().map(&call).collect();
    scene.clock.block_on(calls.count());
    assert_eq!(order.take(), [2, 5, 1, 4, 0, 3]);
}

#[test]
fn retry_keeps_its_place_among_its_peers() {
    let scene = Scene::one_each(secs(1));
    let attempt = async |it: backoff_core::Attempt| match it.number() {
        1 => Err(Verdict::retry(Reason::Network)),
        _ => Ok(scene.now()),
    };
    let first = retry_on(scene.clock.clone(), Policy::DEFAULT, &attempt).throttle(&scene.throttle);
    let later: FuturesUnordered<_> = (0..20).map(|_| scene.call(ONCE)).collect();
    let (retried_at, _) = scene
        .clock
        .block_on(futures::future::join(first, later.count()));
    assert_eq!(retried_at, Ok(secs(1)));
}

#[test]
fn tenants_share_cost_equally_whatever_their_workers() {
    let tokens = |period: u64| Throttle::new().max_cost(1000 * period, secs(period));
    let crowded = [tenant("a", 200, 1), tenant("b", 10, 1), tenant("c", 2, 1)];
    let sized = [
        tenant("a", 100, 500),
        tenant("b", 10, 50),
        tenant("c", 1, 300),
    ];
    let nameless = [BUSY, tenant("b", 10, 1), tenant("c", 5, 1)];
    let modest = |it: Class| Class {
        cost: 500,
        actual: Some((it.cost / 5, it.cost / 5)),
        ..it
    };
    for (throttle, rate, classes) in [
        (ten_a_second(60), None, crowded),
        (ten_a_second(1), None, crowded),
        (Throttle::new(), Some(10.0), crowded),
        (Throttle::new().max_running(2), None, crowded),
        (ten_a_second(1), None, nameless),
        (tokens(60), None, sized),
        (tokens(1), None, sized),
        (
            tokens(20),
            None,
            [
                tenant("a", 100, 500),
                tenant("b", 30, 150),
                tenant("c", 5, 300),
            ]
            .map(modest),
        ),
    ] {
        assert_equal_shares(&spent::<3>(&serve(&throttle, rate, &classes, secs(300))));
    }
}

#[test]
fn what_one_tenant_leaves_goes_to_the_others() {
    let light = Class {
        pause: secs(1),
        ..tenant("c", 1, 1)
    };
    let classes = [tenant("a", 200, 1), tenant("b", 10, 1), light];
    let served = serve(&ten_a_second(60), None, &classes, secs(300));
    let [a, b, light] = spent(&served);
    assert!(light > 200 && a + b + light > 2850, "{a}, {b}, {light}");
    assert!(peak(&served, secs(60)) <= 600);
    assert_equal_shares(&[a, b]);
}

#[test]
fn tenant_is_not_charged_for_calls_that_gave_up() {
    let scene = Scene::one_each(secs(1));
    drop(scene.begin());
    let others: FuturesUnordered<_> = (0..50).map(|_| scene.call(ONCE).tenant("busy")).collect();
    let returning = async {
        scene.clock.sleep(ms(1)).await;
        drop([(); 50].map(|()| Task::waiting(scene.call(ONCE).tenant("impatient"))));
        scene.call(ONCE).tenant("impatient").await
    };
    let (at, _) = scene
        .clock
        .block_on(futures::future::join(returning, others.count()));
    assert!(at.unwrap() <= secs(2));
}

#[test]
fn endless_new_tenants_neither_starve_an_old_one_nor_are_remembered() {
    let (scene, next) = (Scene::one_each(ms(10)), std::cell::Cell::new(1_u32));
    let worker = async |is_old: bool| {
        let mut calls = 0;
        while next.get() < 5000 {
            let tenant = if is_old {
                0
            } else {
                next.replace(next.get() + 1)
            };
            scene.call(ONCE).tenant(tenant).await.unwrap();
            calls += u32::from(is_old);
        }
        calls
    };
    let workers: FuturesUnordered<_> = (0..10).map(|id| worker(id == 0)).collect();
    let mut old = Vec::new();
    let memory = allocation_counter::measure(|| old = scene.clock.block_on(workers.collect()));
    assert!(old.iter().sum::<u32>() > 100, "{old:?}");
    assert!(memory.bytes_max < 50_000, "{memory:?}");
}

#[test]
fn quiet_limit_does_not_delay_a_low_priority_or_a_tenant() {
    let scene = Scene {
        throttle: ten_a_second(60),
        ..Scene::default()
    };
    for _ in 0..150 {
        let call = scene.call(ONCE).priority(Priority::Low).tenant("a");
        assert_eq!(scene.clock.block_on(call), Ok(Duration::ZERO));
    }
}

#[test]
fn daily_limit_is_not_spread_and_a_high_priority_is_not_expected_for_ever() {
    let daily = Scene {
        throttle: Throttle::new().max_requests(1000, secs(86_400)),
        ..Scene::default()
    };
    for _ in 0..1000 {
        assert_eq!(
            daily.clock.block_on(daily.call(ONCE).tenant("a")),
            Ok(Duration::ZERO)
        );
    }
    for (quiet, is_spread) in [(secs(100), true), (secs(1000), false)] {
        let scene = Scene {
            throttle: ten_a_second(60),
            ..Scene::default()
        };
        scene
            .clock
            .block_on(scene.call(ONCE).priority(Priority::High))
            .unwrap();
        scene.clock.advance(quiet);
        (0..600).for_each(|_| _ = scene.clock.block_on(scene.call(ONCE)));
        assert_eq!(scene.now() > quiet, is_spread);
    }
}

#[test]
fn higher_priority_that_is_not_polled_is_passed() {
    let scene = Scene::one_each(secs(1));
    drop(scene.begin());
    let _stalled =
        ["a", "b"].map(|it| Task::waiting(scene.call(ONCE).priority(Priority::High).tenant(it)));
    assert_eq!(scene.clock.block_on(scene.call(ONCE)), Ok(secs(5)));
}
