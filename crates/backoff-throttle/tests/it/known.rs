//! Limits that the user knows, and what a dashboard reads.

use std::iter::repeat_n;
use std::pin::pin;
use std::time::Duration;

use backoff_core::gate::{Admission, Ask, Report};
use backoff_core::stream::retry_stream_on;
use backoff_core::{Gate, Stop, Verdict};
use backoff_throttle::Throttle;
use futures::{StreamExt, stream};

use crate::crowd::{Crowd, bucket};
use crate::scene::{ONCE, Scene, Task, ms, secs};

fn scene(throttle: Throttle) -> Scene {
    let clock = Default::default();
    Scene { clock, throttle }
}

fn times(scene: &Scene, costs: &[u64]) -> Vec<u64> {
    let call = |cost: &u64| scene.clock.block_on(scene.call(ONCE).cost(*cost));
    costs
        .iter()
        .map(|cost| call(cost).unwrap().as_secs())
        .collect()
}

#[test]
fn requests_hold_from_the_first_call() {
    static _CONSTANT: Throttle = Throttle::new().max_requests(2, secs(10));
    let scene = scene(Throttle::new().max_requests(2, secs(10)));
    assert_eq!(scene.throttle.pace(), Some(0.2));
    assert_eq!(times(&scene, &[1; 5]), [0, 0, 10, 10, 20]);
}

#[test]
fn cost_holds_too_and_one_that_could_never_fit_takes_a_period() {
    let scene = scene(Throttle::new().max_cost(100, secs(10)));
    assert_eq!(scene.throttle.cost_pace(), Some(10.0));
    let costs = [60, 40, 0, 101, u64::MAX, 1, 100];
    assert_eq!(times(&scene, &costs), [0, 0, 0, 10, 20, 30, 40]);
}

#[test]
fn no_period_ever_holds_more_however_many_it_must_remember() {
    let scene = scene(Throttle::new().max_requests(1000, secs(10)));
    let mut crowd = Crowd::new(&scene, 1);
    crowd.call = ms(3);
    crowd.run(repeat_n(1, 5000), |_| Ok(()));
    let log = crowd.log.borrow();
    assert!(
        log.windows(1001)
            .all(|span| span[1000].0.at - span[0].0.at > 10.0 - 1e-6)
    );
    assert!(crowd.seconds() < 43.5);
}

#[test]
fn a_lower_limit_is_still_learned() {
    let (scene, mut limit) = (
        scene(Throttle::new().max_requests(40, secs(1))),
        bucket(10.0, 10.0),
    );
    let crowd = Crowd::new(&scene, 50);
    crowd.run(repeat_n(1, 600), |it| limit(it.at, 1));
    let rejections = crowd.count(40.0.., false);
    assert!(rejections < 20 && crowd.seconds() < 63.0, "{rejections}");
}

#[test]
fn a_stream_runs_until_it_ends() {
    let scene = scene(Throttle::new().max_running(1));
    let open = async |_| Ok(stream::iter([Ok::<_, Verdict>(1), Ok(2)]));
    let items = retry_stream_on(scene.clock.clone(), ONCE, open).throttle(&scene.throttle);
    let mut items = pin!(items.into_stream());
    scene.clock.block_on(items.next());
    let mut next = Task::waiting(scene.call(ONCE));
    let throttle = &scene.throttle;
    assert_eq!(
        (
            throttle.running(),
            throttle.running_limit(),
            throttle.waiting()
        ),
        (1, Some(1), 1)
    );
    assert_eq!(scene.clock.block_on(items.count()), 1);
    assert!(next.was_woken() && next.poll().is_some());
    assert_eq!((throttle.running(), throttle.waiting()), (0, 0));
}

#[test]
fn a_dropped_attempt_frees_its_slot() {
    let scene = scene(Throttle::new().max_running(1));
    let running = scene.begin();
    let mut next = Task::waiting(scene.call(ONCE));
    drop(running);
    assert!(next.was_woken() && next.poll().is_some());
}

#[test]
fn a_refusal_at_another_gate_costs_no_turn() {
    struct Shut;

    impl Gate for Shut {
        type Pass = ();

        fn admit(&self, (): &mut (), _: &Ask<'_>) -> Admission {
            Admission::Refuse(Stop::Budget)
        }

        fn end(&self, (): &mut (), _: &Report<'_>) {}
    }

    let scene = scene(
        Throttle::new()
            .max_requests(1, secs(10))
            .max_cost(1, secs(10))
            .max_running(1),
    );
    for _ in 0..3 {
        scene
            .clock
            .block_on(scene.call(ONCE).gate(&Shut))
            .unwrap_err();
    }
    assert_eq!(times(&scene, &[1, 1]), [0, 10]);
}

#[test]
fn the_expected_wait_counts_those_ahead_and_takes_no_turn() {
    let scene = scene(Throttle::new().max_requests(2, secs(10)));
    times(&scene, &[1, 1]);
    let mut line = Vec::new();
    for expected in [10, 10, 20, 20, 30] {
        assert_eq!(
            scene.throttle.expected_wait(1, &scene.clock),
            secs(expected)
        );
        line.push(Task::waiting(scene.call(ONCE)));
    }
    assert_eq!(
        Throttle::new().expected_wait(1, &|| unreachable!()),
        Duration::ZERO
    );
}

#[test]
fn each_oversized_job_ahead_is_expected_to_take_one_period() {
    let scene = scene(Throttle::new().max_cost(100, secs(60)));
    times(&scene, &[500]);
    let _line = [(); 3].map(|()| Task::waiting(scene.call(ONCE).cost(500).timeout(secs(200))));
    assert_eq!(scene.throttle.expected_wait(500, &scene.clock), secs(240));
}

#[test]
fn a_caller_who_shows_its_wait_is_told_when_that_grows() {
    let (scene, mut waits) = (Scene::held_until(secs(1)), Vec::new());
    let head = Task::waiting(scene.call(ONCE));
    let call = scene
        .call(ONCE)
        .on_wait(|wait| waits.extend(wait.expected()));
    let mut watched = Task::waiting(call);
    scene.throttle.hold_until(secs(60));
    assert!(watched.was_woken() && watched.poll().is_none() && !head.was_woken());
    drop(watched);
    assert_eq!(
        waits.iter().map(Duration::as_secs).collect::<Vec<_>>(),
        [1, 60]
    );
}

#[test]
fn the_back_of_a_long_line_is_told_only_of_a_delay_that_it_would_notice() {
    let scene = Scene::held_until(secs(800));
    let watched = |_| Task::waiting(scene.call(ONCE).on_wait(|_| ()));
    let mut line: Vec<_> = (0..300).map(watched).collect();
    for (until, told) in [(801, 300), (802, 256), (890, 256), (910, 300)] {
        scene.throttle.hold_until(secs(until));
        let woken = line.iter().filter(|task| task.was_woken()).count();
        assert_eq!(woken, told, "{until}");
        assert!(line.iter_mut().all(|task| task.poll().is_none()));
    }
}

#[test]
fn a_limit_of_zero_is_refused() {
    let makers: [fn() -> Throttle; 3] = [
        || Throttle::new().max_requests(0, secs(1)),
        || Throttle::new().max_cost(1, Duration::ZERO),
        || Throttle::new().max_running(0),
    ];
    assert!(
        makers
            .into_iter()
            .all(|make| std::panic::catch_unwind(make).is_err())
    );
}

#[test]
fn try_builders_set_a_limit_or_name_the_zero() {
    let throttle = (Throttle::new().try_max_requests(6, secs(2)))
        .and_then(|it| it.try_max_cost(800, secs(2)))
        .and_then(|it| it.try_max_running(5))
        .unwrap();
    assert_eq!(
        (
            throttle.pace(),
            throttle.cost_pace(),
            throttle.running_limit()
        ),
        (Some(3.0), Some(400.0), Some(5))
    );
    for (tried, name) in [
        (Throttle::new().try_max_requests(0, secs(1)), "limit"),
        (Throttle::new().try_max_cost(1, secs(0)), "period"),
        (Throttle::new().try_max_running(0), "`max_running`"),
    ] {
        assert!(tried.unwrap_err().to_string().contains(name));
    }
}
