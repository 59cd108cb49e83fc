//! A gRPC call that a server may have processed is sent again only if it is safe to repeat.

use std::future::ready;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use backoff_failover::Breaker;
use backoff_mock::{Ending, Reply, Server};
use backoff_tower::grpc::{Grpc, SafeToRepeat};
use backoff_tower::{BoxError, Reason, RetryLayer, Verdict};
use http::Request;
use tonic::body::Body;
use tonic::transport::Endpoint;
use tonic::{Code, Status};
use tower::util::BoxCloneService;
use tower::{Layer, ServiceExt, service_fn};

use crate::layers::{self, AnyService};
use crate::{Arrivals, QUICK, SLOW, live, ms, paused};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Marked {
    Nothing,
    Layer,
    Request,
}

/// How often one call reaches a server that always gives `reply`, through a real channel.
async fn sent(layer: &RetryLayer<Grpc>, marked: Marked, reply: &Reply) -> usize {
    let reply = reply.clone();
    let server = Server::http2(100, move |_| reply.clone());
    let (mut layer, mut request) = (layer.clone(), Request::new(Body::empty()));
    match marked {
        Marked::Nothing => {}
        Marked::Layer => layer = layer.safe_to_repeat(),
        Marked::Request => _ = request.extensions_mut().insert(SafeToRepeat),
    }
    let channel = Endpoint::try_from(server.url()).unwrap().connect_lazy();
    _ = layer.layer(channel).oneshot(request).await;
    server.calls()
}

fn status(http: u16, code: Code) -> Reply {
    Reply::status(http).header("grpc-status", code as i32)
}

/// A server in memory that takes each request, and then fails with `error`.
fn failing(error: fn() -> BoxError) -> (AnyService, Arrivals) {
    let arrivals = Arrivals::default();
    let noted = arrivals.clone();
    let service = service_fn(move |()| {
        noted.add();
        ready(Err(error()))
    });
    (BoxCloneService::new(service), arrivals)
}

fn closed() -> BoxError {
    io::Error::from(ErrorKind::ConnectionReset).into()
}

#[test]
fn call_that_may_have_been_processed_is_repeated_only_if_it_is_marked() {
    live(|| async {
        let usual = RetryLayer::grpc(QUICK);
        let chosen = usual.clone().retry_codes([Code::Internal, Code::Unknown]);
        let overruled = (usual.clone()).classify_status(|_, _| Verdict::retry(Reason::Other));
        let impatient = usual.clone().attempt_timeout(ms(400));
        for (layer, reply) in [
            (&usual, Reply::status(502)),
            (&usual, Reply::status(503)),
            (&usual, Reply::status(504)),
            (&usual, status(504, Code::Unavailable)),
            (&chosen, Reply::status(500)),
            (&chosen, Reply::nothing(Ending::Reset)),
            (&overruled, Reply::status(504)),
            (&impatient, Reply::nothing(Ending::Stall)),
        ] {
            let (once, by_layer, by_request) = futures::join!(
                sent(layer, Marked::Nothing, &reply),
                sent(layer, Marked::Layer, &reply),
                sent(layer, Marked::Request, &reply),
            );
            assert_eq!([once, by_layer, by_request], [1, 3, 3], "{reply:?}");
        }
    });
}

#[test]
fn call_that_was_declined_is_retried_with_no_mark() {
    live(|| async {
        let usual = RetryLayer::grpc(QUICK);
        let chosen = usual.clone().retry_codes([Code::Aborted]);
        for (layer, reply) in [
            (&usual, status(200, Code::Unavailable)),
            (&usual, Reply::status(429)),
            (&usual, Reply::nothing(Ending::Refused)),
            (&chosen, status(200, Code::Aborted)),
        ] {
            assert_eq!(sent(layer, Marked::Nothing, &reply).await, 3, "{reply:?}");
        }
    });
}

#[test]
fn inner_error_is_retried_only_if_it_is_an_answer_or_nothing_was_sent() {
    paused(|| async {
        let as_status = || Status::from_error(closed()).into();
        let answer = || Status::unavailable("not now").into();
        let refused = || io::Error::from(ErrorKind::ConnectionRefused).into();
        for (error, times) in [
            (closed as fn() -> BoxError, 1),
            (as_status, 1),
            (answer, 3),
            (refused, 3),
        ] {
            let (inner, arrivals) = failing(error);
            let call = layers::grpc(RetryLayer::grpc(SLOW), inner).oneshot(());
            call.await.unwrap_err();
            assert_eq!(arrivals.count(), times, "{:?}", error());
        }
    });
}

#[test]
fn breaker_hears_of_failures_that_are_not_retried() {
    paused(|| async {
        let ((inner, arrivals), breaker) = (failing(closed), Arc::new(Breaker::new()));
        let service = layers::grpc(RetryLayer::grpc(SLOW).gate(breaker.clone()), inner);
        for _ in 0..100 {
            service.clone().oneshot(()).await.unwrap_err();
        }
        println!("broken connections: open after {} calls", arrivals.count());
        assert_eq!(breaker.times_opened(), 1);
        assert!(arrivals.count() <= 10);
    });
}
