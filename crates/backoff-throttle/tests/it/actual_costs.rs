//! What was reserved and not used comes back, and what was used beyond that is owed.

use std::time::Duration;

use backoff_core::stream::retry_stream_on;
use backoff_core::{Priority, Retrier, Verdict, blocking, retry_on};
use backoff_throttle::Throttle;
use futures::StreamExt;

use crate::scene::{ONCE, Scene, secs};
use crate::service::{BUSY, Class, peak, serve, spent};

#[test]
fn overestimated_calls_fill_the_limit_and_never_pass_it() {
    for priority in [Priority::Normal, Priority::Low] {
        let throttle = Throttle::new().max_cost(100_000, secs(60));
        let class = Class {
            workers: 50,
            priority,
            cost: 1000,
            actual: Some((20, 300)),
            ..BUSY
        };
        let served = serve(&throttle, None, &[class], secs(600));
        let ([all], most) = (spent(&served), peak(&served, secs(60)));
        println!(
            "{} calls, {all} of 1,000,000, at most {most} a minute",
            served.len()
        );
        assert!(all > 850_000 && most <= 100_000, "{all}, {most}");
    }
}

#[test]
fn underestimates_pass_the_limit_only_by_the_debt_of_the_calls_in_flight() {
    let throttle = Throttle::new().max_cost(100_000, secs(60));
    let class = Class {
        workers: 10,
        cost: 100,
        actual: Some((500, 500)),
        ..BUSY
    };
    let most = peak(&serve(&throttle, None, &[class], secs(600)), secs(60));
    assert!((95_000..=100_000 + 10 * 400).contains(&most), "{most}");
}

/// How much of 100 a minute is spent after `call`, which estimates 60.
fn charged(call: impl FnOnce(&Scene)) -> u64 {
    let scene = Scene {
        throttle: Throttle::new().max_cost(100, secs(60)),
        ..Scene::default()
    };
    call(&scene);
    let fits = |cost: &u64| scene.throttle.expected_wait(*cost, &scene.clock) == Duration::ZERO;
    100 - (0..=100).rfind(fits).unwrap()
}

#[test]
fn every_form_reports_its_actual_cost() {
    for (actual, expected) in [(Some(10), 10), (Some(90), 90), (None, 60)] {
        let value = Ok::<_, Verdict>(actual);
        let items = [value, Ok(None)];
        let forms: [&dyn Fn(&Scene); 9] = [
            &|it| {
                let call = retry_on(it.clock.clone(), ONCE, async |_| value).actual_cost(|it| *it);
                it.clock
                    .block_on(call.throttle(&it.throttle).cost(60))
                    .unwrap();
            },
            &|it| {
                let call =
                    blocking::retry_on(it.clock.clone(), ONCE, |_| value).throttle(&it.throttle);
                call.cost(60).actual_cost(|it| *it).call().unwrap();
            },
            &|it| {
                let call =
                    blocking::retry_on(it.clock.clone(), ONCE, |_| value).throttle(&it.throttle);
                call.cost(60)
                    .until(|_| false)
                    .actual_cost(|it| *it)
                    .call()
                    .unwrap_err();
            },
            &|it| {
                let open = async |_| Ok::<_, Verdict>(futures::stream::iter(items));
                let stream = retry_stream_on(it.clock.clone(), ONCE, open).actual_cost(|it| *it);
                let stream = stream
                    .restartable()
                    .throttle(&it.throttle)
                    .cost(60)
                    .into_stream();
                assert_eq!(it.clock.block_on(stream.count()), 2);
            },
            &|it| {
                let stream = blocking::retry_stream_on(it.clock.clone(), ONCE, |_| Ok(items));
                let stream = stream.throttle(&it.throttle).cost(60).actual_cost(|it| *it);
                assert_eq!(stream.into_iter().count(), 2);
            },
            &|it| {
                let retrier = Retrier::<_, Verdict, _>::on(it.clock.clone(), ONCE);
                let mut retrier = retrier.throttle(&it.throttle).cost(60);
                it.clock.block_on(retrier.ready()).unwrap();
                retrier.succeeded_at_cost(actual);
            },
            &|it| {
                let mut retrier = Retrier::on(it.clock.clone(), ONCE)
                    .throttle(&it.throttle)
                    .cost(60);
                it.clock
                    .block_on(retrier.run(async |_| value).actual_cost(|it| *it))
                    .unwrap();
            },
            // These two stop at the last item, and never see the stream end.
            &|it| {
                let open = async |_| Ok::<_, Verdict>(futures::stream::iter(items));
                let stream = retry_stream_on(it.clock.clone(), ONCE, open).actual_cost(|it| *it);
                let stream = stream
                    .complete_when(|_| true)
                    .throttle(&it.throttle)
                    .cost(60);
                assert_eq!(it.clock.block_on(stream.into_stream().take(1).count()), 1);
            },
            &|it| {
                let stream = blocking::retry_stream_on(it.clock.clone(), ONCE, |_| Ok(items));
                let stream = stream.throttle(&it.throttle).cost(60).actual_cost(|it| *it);
                assert_eq!(
                    stream.complete_when(|_| true).into_iter().take(1).count(),
                    1
                );
            },
        ];
        assert_eq!(forms.map(charged), [expected; 9]);
    }
}

#[test]
fn estimate_stands_for_a_stream_that_fails_or_is_left_unfinished() {
    let call = |it: &Scene| {
        let items = [Ok(Some(1)), Err(Verdict::PERMANENT)];
        let stream = blocking::retry_stream_on(it.clock.clone(), ONCE, |_| Ok(items));
        let stream = stream.throttle(&it.throttle).cost(60).actual_cost(|it| *it);
        assert_eq!(stream.into_iter().count(), 2);
    };
    let leave = |it: &Scene| {
        let stream =
            blocking::retry_stream_on(it.clock.clone(), ONCE, |_| Ok([Ok::<_, Verdict>(Some(1))]));
        let stream = stream.throttle(&it.throttle).cost(60).actual_cost(|it| *it);
        assert_eq!(
            stream.complete_when(|_| false).into_iter().take(1).count(),
            1
        );
    };
    assert_eq!((charged(call), charged(leave)), (60, 60));
}
