//! A gate hears what happened to an attempt, whether or not the call may be repeated.

use std::collections::HashSet;
use std::future::ready;
use std::sync::Arc;

use backoff_failover::{Breaker, BreakerState};
use backoff_mock::{Reply, Server};
use backoff_reqwest::RetryExt;
use backoff_tokio::{Policy, Reason, Settings, Stop, Throttle, retry};
use futures::future::join_all;
use http::{HeaderMap, Response};
use http_body::Frame;
use http_body_util::BodyExt;
use tokio::time::{Instant, sleep};
use tonic::Code;
use tonic::body::Body;
use tower::load_shed::error::Overloaded;
use tower::util::BoxCloneService;
use tower::{ServiceBuilder, ServiceExt};

use crate::layers::{Answer, AnyService, Kind, body_after, grpc_status};
use crate::layers::{head_only, healthy, server};
use crate::{Arrivals, SLOW, client, live, ms, paused, secs};

async fn call_and_read(service: &AnyService) {
    if let Ok(answer) = service.clone().oneshot(()).await {
        answer.into_body().collect().await.unwrap();
    }
}

/// Makes 100 calls that fail and may not be repeated, slowly enough for many to be probes.
async fn opens_and_stays_open(kind: Kind, (inner, arrivals): (AnyService, Arrivals)) {
    let breaker = Arc::new(Breaker::new());
    let service = kind.around(Settings::new(Policy::DEFAULT).gate(breaker.clone()), inner);
    let mut opened_after = None;
    for call in 1..=100 {
        let before = arrivals.count();
        call_and_read(&service).await;
        assert!(arrivals.count() - before <= 1, "call {call} was repeated");
        match breaker.state() {
            BreakerState::Closed => assert_eq!(opened_after, None, "call {call} closed it"),
            _ => _ = opened_after.get_or_insert(call),
        }
        sleep(secs(1)).await;
    }
    let (opened_after, sent) = (opened_after.expect("it never opened"), arrivals.count());
    println!("unrepeatable failures, {kind:?}: open after {opened_after}, {sent} of 100 sent");
    assert!(sent > opened_after + 3, "too few probes to show anything");
    assert_eq!(breaker.times_opened(), 1);
}

#[test]
fn posts_through_a_layer_open_a_breaker_and_never_close_it() {
    let unavailable = || ready(Response::builder().status(503).body(Body::empty()).unwrap());
    paused(move || opens_and_stays_open(Kind::Post, server(unavailable)));
}

#[test]
fn posts_through_reqwest_open_a_breaker_and_are_sent_once() {
    live(|| async {
        let (server, breaker) = (Server::script([Reply::status(503)]), Breaker::new());
        for number in 0..100 {
            let post = client().post(server.url()).body(number.to_string());
            match post.retry(Policy::DEFAULT).gate(&breaker).await {
                Ok(response) => assert_eq!(response.status(), 503),
                Err(stopped) => assert!(matches!(stopped.stop(), Stop::Unavailable(_))),
            }
        }
        println!("POSTs, reqwest: {} of 100 sent", server.calls());
        assert_eq!(
            (breaker.state(), breaker.times_opened()),
            (BreakerState::Open, 1)
        );
        let distinct: HashSet<_> = server.received().into_iter().map(|it| it.body).collect();
        assert_eq!(distinct.len(), server.calls());
    });
}

fn in_trailers(status: HeaderMap) -> Answer {
    body_after(ms(10), vec![Ok(Frame::trailers(status))])
}

#[test]
fn unavailable_in_grpc_trailers_opens_a_breaker_and_never_closes_it() {
    let unavailable = || ready(in_trailers(grpc_status(Code::Unavailable)));
    paused(move || opens_and_stays_open(Kind::Grpc, server(unavailable)));
}

#[test]
fn ok_in_grpc_trailers_leaves_a_breaker_closed() {
    paused(|| async {
        let (inner, arrivals) = server(|| ready(in_trailers(grpc_status(Code::Ok))));
        let breaker = Arc::new(Breaker::new());
        let service = Kind::Grpc.around(Settings::new(SLOW).gate(breaker.clone()), inner);
        for _ in 0..100 {
            call_and_read(&service).await;
        }
        assert_eq!((breaker.times_opened(), arrivals.count()), (0, 100));
    });
}

const STATUS_PLACES: [(&str, fn(HeaderMap) -> Answer); 2] =
    [("head", head_only), ("trailers", in_trailers)];

#[test]
fn resource_exhausted_slows_a_throttle_though_it_is_not_retried() {
    paused(|| async {
        for (place, answer) in STATUS_PLACES {
            let exhausted = move || ready(answer(grpc_status(Code::ResourceExhausted)));
            let ((inner, arrivals), start) = (server(exhausted), Instant::now());
            let throttle = Arc::new(Throttle::new());
            let service = Kind::Grpc.around(Settings::new(SLOW).throttle(throttle.clone()), inner);
            for _ in 0..10 {
                call_and_read(&service).await;
            }
            let (took, pace) = (start.elapsed(), throttle.pace());
            println!("exhausted in the {place}: 10 calls in {took:?}, pace {pace:?}");
            assert_eq!(arrivals.count(), 10, "{place}");
            assert!(took > ms(200), "{place}: nothing slowed them: {took:?}");
        }
    });
}

#[test]
fn pushback_holds_a_throttle_though_its_call_is_not_retried() {
    paused(|| async {
        for (place, answer) in STATUS_PLACES {
            let (inner, arrivals) = server(move || {
                let mut status = grpc_status(Code::ResourceExhausted);
                status.insert("grpc-retry-pushback-ms", 5000.into());
                ready(answer(status))
            });
            let settings = Settings::new(SLOW).throttle(Arc::new(Throttle::new()));
            let service = Kind::Grpc.around(settings, inner);
            call_and_read(&service).await;
            call_and_read(&service).await;
            assert_eq!(
                (arrivals.count(), arrivals.most_within(secs(5))),
                (2, 1),
                "{place}"
            );
        }
    });
}

#[test]
fn inner_retrys_failures_open_an_outer_breaker_and_are_not_multiplied() {
    paused(|| async {
        for (inner_policy, most) in [(SLOW, 3), (SLOW.only_rate_limited(), 1)] {
            let (breaker, mut calls) = (Breaker::new(), 0);
            while breaker.state() == BreakerState::Closed {
                let arrivals = Arrivals::default();
                let down = |_| {
                    arrivals.add();
                    ready(Err::<(), _>(Reason::Network))
                };
                let outer = retry(SLOW, |_| retry(inner_policy, down).detailed());
                outer.gate(&breaker).await.unwrap_err();
                assert_eq!(arrivals.count(), most);
                calls += 1;
                assert!(calls < 20, "it never opened");
            }
            println!("nested retries: open after {calls} calls of {most} attempts");
        }
    });
}

#[test]
fn load_that_is_shed_is_no_failure_of_the_server() {
    paused(|| async {
        for kind in Kind::ALL {
            let ((inner, arrivals), breaker) = (healthy(ms(100)), Arc::new(Breaker::new()));
            let inner = ServiceBuilder::new()
                .load_shed()
                .concurrency_limit(50)
                .service(inner);
            let settings = Settings::new(SLOW).gate(breaker.clone());
            let service = kind.around(settings, BoxCloneService::new(inner));
            let results = join_all((0..300).map(|_| service.clone().oneshot(()))).await;
            let errors: Vec<_> = results.into_iter().filter_map(Result::err).collect();
            let (served, shed, opened) = (arrivals.count(), errors.len(), breaker.times_opened());
            println!("shed load, {kind:?}: {served} served, {shed} shed, opened {opened} times");
            assert_eq!(opened, 0, "{kind:?}");
            assert!(errors.iter().all(|it| it.is::<Overloaded>()), "{kind:?}");
            // Each of the three rounds of attempts fills the limit.
            assert_eq!((served, shed), (150, 150), "{kind:?}");
        }
    });
}
