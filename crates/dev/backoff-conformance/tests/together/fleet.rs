//! A fleet's throttle beside the other parts, with a store in memory.

use std::future::ready;
use std::pin::pin;
use std::task::Waker;

use backoff_failover::{Failover, Target};
use backoff_throttle::fleet::{Member, MemoryStore, exchange};
use backoff_tokio::{Clock, Policy, Reason, Stop, Throttle, TokioTimer, retry};
use futures::future::select;
use tokio::time::{Instant, sleep};

use crate::{ms, paused, secs};

fn member(id: u64, limits: Throttle) -> Member {
    Member::new(limits, id, 1, Waker::noop().clone())
}

/// Runs `calls`, and exchanges each member within 5 ms of when it is due.
async fn served(members: &[(&str, &Member)], calls: impl Future<Output = ()>) {
    let mut store = MemoryStore::new(TokioTimer, 1);
    let serve = async {
        loop {
            sleep(ms(5)).await;
            let is_due =
                |it: &&(&str, &Member)| it.1.due().is_some_and(|due| due <= TokioTimer.now());
            let due: Vec<_> = members.iter().filter(is_due).copied().collect();
            exchange(&mut store, &due, &TokioTimer);
        }
    };
    select(pin!(calls), pin!(serve)).await;
}

#[test]
fn round_trip_is_no_reason_to_use_a_fallback_but_a_spent_limit_is() {
    paused(|| async {
        let shared = member(1, Throttle::new().max_requests(20, secs(600)));
        let first = Target::new("first", 1).with_throttle(shared.throttle(()));
        let failover = Failover::new([first, Target::new("second", 2)]).unwrap();
        served(&[("first", &shared)], async {
            for number in 0..30 {
                let call = failover.retry_on(TokioTimer, Policy::DEFAULT, |it, _| {
                    ready(Ok::<_, Reason>(**it))
                });
                assert_eq!(call.await.unwrap().value, 1 + number / 20);
                sleep(secs(1)).await;
            }
        })
        .await;
    });
}

#[test]
fn call_passes_two_shared_throttles_and_is_counted_once_by_each() {
    paused(|| async {
        let [all, model] =
            [50, 10].map(|most| member(1, Throttle::new().max_requests(most, secs(60))));
        let (wide, narrow) = (all.throttle(()), model.throttle(()));
        served(&[("all", &all), ("model", &model)], async {
            let call = || retry(Policy::DEFAULT, |_| ready(Ok::<_, Reason>(()))).timeout(secs(5));
            for number in 0..60 {
                let (is_narrow, goes) = (number < 15, number < 10 || (15..55).contains(&number));
                let both = call()
                    .throttle(&wide)
                    .throttle(is_narrow.then_some(&narrow));
                assert_eq!(both.await.is_ok(), goes, "{number}");
                sleep(ms(300)).await;
            }
        })
        .await;
    });
}

#[test]
fn wait_for_a_silent_store_is_bounded_shown_to_nobody_and_can_be_cancelled() {
    paused(|| async {
        let (throttle, began) = (member(1, Throttle::new()).throttle(()), Instant::now());
        let call = || retry(Policy::DEFAULT, |_| ready(Ok::<_, Reason>(()))).throttle(&throttle);
        let cancelled = call().cancel_on(sleep(ms(10))).await.unwrap_err();
        assert_eq!(
            (cancelled.stop(), began.elapsed()),
            (Stop::Cancelled, ms(10))
        );
        for _ in 0..3 {
            call().on_wait(|wait| panic!("{wait:?}")).await.unwrap();
            assert_eq!(began.elapsed(), ms(260));
        }
    });
}
