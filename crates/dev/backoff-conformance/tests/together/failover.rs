//! A failover leaves a target that fails, however it fails, and repeats nothing that it must not.

use std::cell::RefCell;
use std::collections::HashSet;
use std::future::{pending, ready};
use std::pin::pin;

use backoff_failover::Failover;
use backoff_mock::Reply;
use backoff_reqwest::RetryExt;
use backoff_tokio::{FastRng, Policy, Reason, Stop, TokioTimer, Verdict, retry};
use futures::{Stream, StreamExt, stream};
use tokio::time::{Instant, sleep, timeout};

use crate::{Arrivals, QUICK, SLOW, calls_at, client, live, ms, paced, paused, secs};
use crate::{two_servers, two_targets};

#[test]
fn posts_leave_a_failing_target_and_none_is_sent_twice() {
    live(|| async {
        let (failover, mut lost) = (two_servers(Reply::status(503), Reply::status(200)), 0);
        for number in 0..200 {
            let call = failover.retry_on(TokioTimer, Policy::DEFAULT, |target, attempt| {
                let post = client().post(target.url()).body(number.to_string());
                post.retry(Policy::DEFAULT).send_once(attempt)
            });
            lost += usize::from(call.await.is_err());
        }
        println!("POSTs, two targets: {lost} of 200 lost");
        assert!(lost <= 15, "{lost} were lost");
        assert_eq!(calls_at(&failover), [lost, 200 - lost]);
        let received = failover.targets().flat_map(|target| target.received());
        assert_eq!(
            received.map(|it| it.body).collect::<HashSet<_>>().len(),
            200
        );
    });
}

/// Whether a call round an inner retry succeeded, and the attempts that each target saw.
async fn nested(outer: Policy, inner: Policy, second: Result<(), Reason>) -> (bool, Vec<usize>) {
    let target = |result| (result, Arrivals::default());
    let failover = two_targets(target(Err(Reason::Network)), target(second));
    let call = failover.retry_on(TokioTimer, outer, |target, _| {
        let attempt = move |_| {
            target.1.add();
            ready(target.0)
        };
        retry(inner, attempt).detailed()
    });
    let is_ok = call.await.is_ok();
    (is_ok, failover.targets().map(|it| it.1.count()).collect())
}

#[test]
fn spent_inner_retry_moves_on_and_is_not_multiplied() {
    paused(|| async {
        assert_eq!(nested(SLOW, SLOW, Ok(())).await, (true, vec![3, 1]));
        let both_down = nested(SLOW.max_attempts(10), SLOW, Err(Reason::Network));
        assert_eq!(both_down.await, (false, vec![3, 3]));
    });
}

#[test]
fn inner_retry_does_not_move_on_for_a_reason_outside_only() {
    paused(|| async {
        let guarded = SLOW.only_rate_limited();
        assert_eq!(nested(SLOW, guarded, Ok(())).await, (false, vec![1, 0]));
        assert_eq!(nested(guarded, SLOW, Ok(())).await, (false, vec![3, 0]));
    });
}

#[test]
fn inner_request_moves_on_only_if_it_is_safe_to_repeat() {
    live(|| async {
        for (method, expected) in [(http::Method::POST, [1, 0]), (http::Method::GET, [3, 1])] {
            let failover = two_servers(Reply::status(503), Reply::status(200));
            let call = failover.retry_on(TokioTimer, QUICK, |target, _| {
                let request = client().request(method.clone(), target.url());
                request.retry(QUICK).error_for_status().into_future()
            });
            assert_eq!(call.await.is_ok(), expected[1] == 1, "{method}");
            assert_eq!(calls_at(&failover), expected, "{method}");
        }
    });
}

/// What a stream does 5 seconds after its first item.
#[derive(Clone, Copy)]
enum Then {
    Breaks,
    Ends,
    GoesOn,
}

fn items(then: Then) -> impl Stream<Item = Result<(), Reason>> {
    let later = stream::repeat(()).then(move |()| async move {
        sleep(secs(5)).await;
        match then {
            Then::Breaks => Err(Reason::Network),
            Then::Ends | Then::GoesOn => Ok(()),
        }
    });
    let count = match then {
        Then::Breaks | Then::Ends => 1,
        Then::GoesOn => usize::MAX,
    };
    stream::iter([Ok(())]).chain(later.take(count))
}

/// Reads a stream to its end, and returns whether it was whole. `open` is given a target's value.
async fn read_stream(failover: &Failover<usize>, seed: u32, open: impl Fn(usize) -> Then) -> bool {
    let stream = failover.retry_stream_on(TokioTimer, Policy::DEFAULT, |target, _| {
        ready(Ok::<_, Reason>(items(open(**target))))
    });
    let mut stream = pin!(stream.rng(FastRng::with_seed(seed.into())).into_stream());
    while let Some(item) = stream.next().await {
        if item.is_err() {
            return false;
        }
    }
    true
}

#[test]
fn streams_leave_a_target_that_breaks_them_after_their_first_item() {
    paused(|| async {
        let (failover, open) = (two_targets(0, 1), |place: usize| {
            [Then::Breaks, Then::Ends][place]
        });
        let whole = paced(1200, ms(250), |seed| read_stream(&failover, seed, open)).await;
        let lost = whole.iter().filter(|is_whole| !**is_whole).count();
        println!("broken streams: {lost} of 1200 lost");
        assert!(lost < 1200 / 5, "{lost} were lost");
    });
}

#[test]
fn streams_return_to_a_target_that_heals_though_none_of_them_ends() {
    paused(|| async {
        let (failover, heals_at) = (two_targets(0, 1), Instant::now() + secs(60));
        let opened = RefCell::new(Vec::new());
        let open = |place: usize| {
            opened.borrow_mut().push((Instant::now(), place));
            match place == 0 && Instant::now() < heals_at {
                true => Then::Breaks,
                false => Then::GoesOn,
            }
        };
        let streams = paced(600, ms(250), |seed| read_stream(&failover, seed, open));
        assert!(timeout(secs(151), streams).await.is_err());

        let opened = opened.into_inner();
        let last_elsewhere = opened.iter().rfind(|(_, place)| *place == 1);
        let back_after = last_elsewhere.expect("it was never left").0 - heals_at;
        println!("endless streams: all are back {back_after:?} after it heals");
        assert_eq!(opened.len(), 600);
        assert!(back_after < secs(30), "{back_after:?}");
    });
}

#[test]
fn lone_caller_leaves_a_target_that_hangs_for_longer_than_the_pause_between_probes() {
    paused(|| async {
        let (failover, hung) = (two_targets(0, 1), &Arrivals::default());
        for _ in 0..200 {
            let call = failover.retry_on(TokioTimer, SLOW, |target, _| async move {
                if **target == 0 {
                    hung.add();
                    pending::<()>().await;
                }
                sleep(ms(50)).await;
                Ok::<_, Reason>(())
            });
            call.attempt_timeout(secs(5)).await.unwrap();
        }
        println!("a lone caller: {} of 200 calls hung", hung.count());
        assert!(hung.count() <= 20, "{} hung", hung.count());
    });
}

#[test]
fn calls_whose_timeout_ends_them_leave_a_target_that_hangs() {
    paused(|| async {
        for healthy_for in [secs(0), secs(5)] {
            let (failover, hangs_at) = (two_targets(0, 1), Instant::now() + healthy_for);
            let call = |seed: u32| {
                let call =
                    failover.retry_on(TokioTimer, Policy::DEFAULT, move |target, _| async move {
                        match **target == 0 && Instant::now() >= hangs_at {
                            true => pending().await,
                            false => sleep(ms(50)).await,
                        }
                        Ok::<_, Reason>(())
                    });
                call.rng(FastRng::with_seed(seed.into())).timeout(ms(900))
            };
            let results = paced(1000, ms(25), call).await;
            let stops: Vec<_> = results
                .iter()
                .filter_map(|it| Some(it.as_ref().err()?.stop()))
                .collect();
            println!(
                "a target hangs after {healthy_for:?}: {} of 1000 lost",
                stops.len()
            );
            assert!(stops.len() < 1000 / 5, "{} were lost", stops.len());
            assert!(stops.iter().all(|stop| *stop == Stop::Deadline));
        }
    });
}

#[test]
fn calls_with_a_count_end_within_minutes_when_every_target_rejects_everything() {
    paused(|| async {
        for hint in [0, 5] {
            let (failover, began) = (two_targets((), ()), Instant::now());
            let rejection = Verdict::retry(Reason::RateLimited).after(secs(hint));
            let attempt = |_, _| ready(Err::<(), _>(rejection));
            let call = |_| failover.retry_on(TokioTimer, Policy::MODEL_CALL, attempt);
            let ends = paced(1000, ms(1), call).await;
            println!("1,000 calls, all rejected: {:?}", began.elapsed());
            assert!(ends.iter().all(Result::is_err) && began.elapsed() < secs(300));
        }
    });
}
