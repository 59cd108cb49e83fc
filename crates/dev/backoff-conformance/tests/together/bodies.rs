//! An attempt runs until its body ends.

use std::future::ready;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use backoff_failover::Breaker;
use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::reqwest::{RequestBuilder, Response};
use backoff_reqwest::{RetryExt, RetryRequest};
use backoff_tokio::{Settings, Stop, Throttle};
use bytes::Bytes;
use futures::future::join_all;
use http_body::Frame;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout};
use tonic::Code;
use tower::ServiceExt;

use crate::layers::{Answer, AnyService, Kind, body_after, grpc_status, server};
use crate::{Arrivals, QUICK, SLOW, client, live, ms, paused, poll_until, secs};

const WITH_BODIES: [Kind; 2] = [Kind::Get, Kind::Grpc];
const KIB: [u8; 1024] = [b'x'; 1024];

/// A layer with `max_running(2)`, around a server whose bodies take 10 seconds.
fn two_at_once(kind: Kind, kibibytes: usize) -> (AnyService, Arrivals) {
    let (inner, arrivals) = server(move || {
        let data = (0..kibibytes).map(|_| Frame::data(Bytes::from_static(&KIB)));
        let parts = data.chain([Frame::trailers(grpc_status(Code::Ok))]);
        ready(body_after(secs(10), parts.map(Ok).collect()))
    });
    let throttle = Arc::new(Throttle::new().max_running(2));
    let settings = Settings::new(SLOW).throttle(throttle);
    (kind.around(settings, inner), arrivals)
}

async fn length(answer: Answer) -> usize {
    answer.into_body().collect().await.unwrap().to_bytes().len()
}

#[test]
fn layer_keeps_its_permit_until_the_body_ends() {
    paused(|| async {
        for kind in WITH_BODIES {
            let ((service, arrivals), start) = (two_at_once(kind, 1), Instant::now());
            let call = |_| async { length(service.clone().oneshot(()).await.unwrap()).await };
            assert_eq!(join_all((0..50).map(call)).await, [1024; 50]);
            let (peak, took) = (arrivals.most_within(secs(10)), start.elapsed());
            println!("slow bodies, {kind:?}: {peak} at once, in {took:?}");
            assert_eq!(peak, 2, "{kind:?}");
            assert!(took < secs(251), "{kind:?}: {took:?}");
        }
    });
}

async fn collect_unread(kibibytes: usize) {
    for kind in WITH_BODIES {
        let (service, arrivals) = two_at_once(kind, kibibytes);
        let calls = join_all((0..50).map(|_| service.clone().oneshot(())));
        let Ok(answers) = timeout(secs(1000), calls).await else {
            panic!("{kind:?}: only {} of 50 were sent", arrivals.count());
        };
        assert_eq!(arrivals.most_within(secs(10)), 2, "{kind:?}");
        for answer in answers {
            assert_eq!(length(answer.unwrap()).await, kibibytes * 1024);
        }
    }
}

#[test]
fn layers_responses_can_be_collected_before_any_is_read() {
    paused(|| collect_unread(64));
}

#[test]
fn layers_large_responses_can_be_collected_before_any_is_read() {
    paused(|| collect_unread(2048));
}

#[test]
fn layers_dropped_response_frees_its_permit() {
    paused(|| async {
        for kind in WITH_BODIES {
            let (service, arrivals) = two_at_once(kind, 1);
            let call = || Box::pin(service.clone().oneshot(()));
            let (first, _second) = (call().await.unwrap(), call().await.unwrap());
            let mut third = call();
            assert!(timeout(secs(1), &mut third).await.is_err(), "{kind:?}");
            drop(first);
            timeout(ms(10), third).await.unwrap().unwrap();
            assert_eq!(arrivals.count(), 3);
        }
    });
}

#[test]
fn layers_broken_bodies_open_a_breaker() {
    paused(|| async {
        for (kind, is_read) in WITH_BODIES
            .into_iter()
            .flat_map(|it| [(it, true), (it, false)])
        {
            let broken = || vec![Err(ErrorKind::ConnectionReset.into())];
            let (inner, arrivals) = server(move || ready(body_after(ms(10), broken())));
            let breaker = Arc::new(Breaker::new());
            let service = kind.around(Settings::new(SLOW).gate(breaker.clone()), inner);
            while let Ok(answer) = service.clone().oneshot(()).await {
                match is_read {
                    true => assert!(answer.into_body().collect().await.is_err()),
                    false => tokio::time::sleep(ms(20)).await,
                }
                assert!(arrivals.count() < 20, "{kind:?}, read: {is_read}");
            }
            println!("broken bodies, {kind:?}: open after {}", arrivals.count());
            assert_eq!(breaker.times_opened(), 1);
        }
    });
}

/// How a request is given its gate.
#[derive(Clone, Copy, Debug)]
enum Given {
    InSettings,
    Shared,
    Borrowed,
}

impl Given {
    const ALL: [Self; 3] = [Self::InSettings, Self::Shared, Self::Borrowed];

    fn gate<G>(self, request: RequestBuilder, gate: &Arc<G>) -> RetryRequest<'_>
    where
        G: backoff_tokio::Gate<Pass: Send + 'static> + Send + Sync + 'static,
    {
        match self {
            Self::InSettings => request.retry_with(&Settings::new(QUICK).gate(gate.clone())),
            Self::Shared => request.retry(QUICK).gate(gate.clone()),
            Self::Borrowed => request.retry(QUICK).gate(&**gate),
        }
    }
}

/// A socket needs real time, so these bodies take less of it.
const BODY_TIME: Duration = ms(30);

/// Makes 50 requests at once under `max_running(2)`, and gives each response to `then`.
/// The last bodies may still be arriving, so the server is returned too.
async fn fifty_requests<F: Future>(
    given: Given,
    then: fn(Response) -> F,
) -> (Vec<F::Output>, Server) {
    let server = Server::script([Reply::status(200).body("a").later(BODY_TIME, "b")]);
    let throttle = Arc::new(Throttle::new().max_running(2));
    let request = || given.gate(client().get(server.url()), &throttle);
    let results = join_all((0..50).map(|_| async { then(request().await.unwrap()).await })).await;
    let peak = Arrivals::at(&server).most_within(BODY_TIME);
    println!("slow bodies, reqwest, {given:?}: {peak} at once");
    assert!(peak <= 2, "{given:?}: {peak} at once");
    (results, server)
}

#[test]
fn request_keeps_its_permit_until_the_body_ends() {
    live(|| async {
        for given in Given::ALL {
            for text in fifty_requests(given, Response::text).await.0 {
                assert_eq!(text.unwrap(), "ab");
            }
        }
    });
}

#[test]
fn requests_responses_can_be_collected_before_any_is_read() {
    live(|| async {
        for given in Given::ALL {
            let (responses, _server) = fifty_requests(given, ready).await;
            for response in responses {
                assert_eq!(response.text().await.unwrap(), "ab");
            }
        }
    });
}

#[test]
fn requests_dropped_response_frees_its_permit() {
    live(|| async {
        for given in Given::ALL {
            let server = Server::script([Reply::status(200).body("a").then(Ending::Stall)]);
            let throttle = Arc::new(Throttle::new().max_running(1));
            let request = || given.gate(client().get(server.url()), &throttle);
            let first = request().await.unwrap();
            let mut second = request().into_future();
            poll_until(&mut second, || throttle.waiting() == 1).await;
            assert_eq!((throttle.running(), server.calls()), (1, 1), "{given:?}");
            drop(first);
            drop(second.await.unwrap());
            assert_eq!((throttle.running(), server.calls()), (0, 2), "{given:?}");
        }
    });
}

#[test]
fn requests_broken_bodies_open_a_breaker() {
    live(|| async {
        for given in Given::ALL {
            let reply = Reply::status(200).body("a").later(ms(5), "b");
            let server = Server::script([reply.then(Ending::Cut)]);
            let breaker = Arc::new(Breaker::new());
            let stopped = loop {
                match given.gate(client().get(server.url()), &breaker).await {
                    Ok(response) => assert!(response.text().await.is_err()),
                    Err(stopped) => break stopped,
                }
                assert!(server.calls() < 20, "{given:?}");
            };
            println!(
                "broken bodies, reqwest, {given:?}: open after {}",
                server.calls()
            );
            assert!(matches!(stopped.stop(), Stop::Unavailable(_)), "{stopped}");
        }
    });
}
