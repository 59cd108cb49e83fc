//! A `Judge` on bodies that are scripted frame by frame.

use std::collections::VecDeque;
use std::future::{pending, ready};
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use backoff_http::http::{HeaderMap, Method, Response, Version};
use backoff_http::{Judge, ReadAhead, Reason, ReplyKind, Verdict, release};
use futures::executor::block_on;
use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;

use crate::headers;

const KIB: usize = 1024;
const UNAVAILABLE: ReplyKind = ReplyKind::Failure(Verdict::retry(Reason::ServerError));
const PERMANENT: ReplyKind = ReplyKind::Failure(Verdict::PERMANENT);

enum Step {
    Kib,
    Trailers,
    Break,
    Stall,
}

struct Script {
    steps: VecDeque<Step>,
    alive: Arc<()>,
}

impl Body for Script {
    type Data = &'static [u8];
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Self::Data>>>> {
        Poll::Ready(match self.steps.pop_front() {
            Some(Step::Kib) => Some(Ok(Frame::data(&[b'x'; KIB][..]))),
            Some(Step::Trailers) => Some(Ok(Frame::trailers(headers(&[("last", "1")])))),
            Some(Step::Break) => Some(Err(io::ErrorKind::UnexpectedEof.into())),
            Some(Step::Stall) => return Poll::Pending,
            None => None,
        })
    }

    fn is_end_stream(&self) -> bool {
        self.steps.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        let data = self.steps.iter().filter(|step| matches!(step, Step::Kib));
        SizeHint::with_exact((data.count() * KIB) as u64)
    }
}

fn response(status: u16, version: Version, kib: usize, last: Option<Step>) -> Response<Script> {
    let steps = (0..kib).map(|_| Step::Kib).chain(last).collect();
    let head = Response::builder().status(status).version(version);
    let alive = Arc::default();
    head.body(Script { steps, alive }).unwrap()
}

fn judged(
    judge: &Judge<'_>,
    response: Response<Script>,
) -> (Response<ReadAhead<Script>>, ReplyKind) {
    let exchange = judge.exchange(&Method::GET, &HeaderMap::new());
    block_on(exchange.reply(response, None, |_| pending::<()>())).unwrap()
}

/// How many KiB an override is shown, and whether they are the whole body.
fn shown(judge: Judge<'_>, response: Response<Script>) -> (usize, bool) {
    let (sender, seen) = std::sync::mpsc::channel();
    let judge = judge.classify_reply(move |reply, ours| {
        sender
            .send((reply.body().len() / KIB, reply.is_whole()))
            .unwrap();
        ours
    });
    drop(judged(&judge, response));
    seen.recv().unwrap()
}

#[test]
fn reading_stops_with_the_chunk_that_passes_the_limit() {
    let buffering = || Judge::new().buffer_body(3 * KIB);
    for (judge, status, version, kib, expected) in [
        (Judge::new(), 404, Version::HTTP_11, 64, (64, true)),
        (Judge::new(), 404, Version::HTTP_11, 100, (65, false)),
        (Judge::new(), 503, Version::HTTP_2, 2000, (1025, false)),
        (Judge::new(), 200, Version::HTTP_11, 1, (0, false)),
        (buffering(), 200, Version::HTTP_11, 9, (4, false)),
        (buffering(), 304, Version::HTTP_11, 9, (0, false)),
    ] {
        assert_eq!(shown(judge, response(status, version, kib, None)), expected);
    }
}

#[test]
fn a_permanent_error_is_not_read_unless_someone_asks() {
    let stalled = response(404, Version::HTTP_11, 0, Some(Step::Stall));
    let exchange = Judge::new();
    let exchange = exchange.exchange(&Method::GET, &HeaderMap::new());
    let no_sleep = |_: Duration| -> std::future::Pending<()> { panic!("a read") };
    let (_, kind) = block_on(exchange.reply(stalled, None, no_sleep)).unwrap();
    assert_eq!(kind, PERMANENT);
}

#[test]
fn an_errors_body_gets_two_seconds_or_half_the_time_left() {
    let judge = Judge::new();
    for (left, expected) in [(None, 2000), (Some(60_000), 2000), (Some(900), 450)] {
        let stalled = response(503, Version::HTTP_11, 1, Some(Step::Stall));
        let exchange = judge.exchange(&Method::GET, &HeaderMap::new());
        let mut slept = Duration::ZERO;
        let sleep = |wait: Duration| {
            slept = wait;
            ready(())
        };
        let reply = exchange.reply(stalled, left.map(Duration::from_millis), sleep);
        assert_eq!(block_on(reply).unwrap().1, UNAVAILABLE);
        assert_eq!(slept.as_millis(), expected);
    }
}

#[test]
fn the_body_is_handed_on_with_its_length_and_trailers() {
    for version in [Version::HTTP_11, Version::HTTP_2] {
        for (status, kib) in [(200, 0), (200, 3), (503, 0), (503, 3), (503, 2000)] {
            let response = response(status, version, kib, Some(Step::Trailers));
            let mut body = judged(&Judge::new(), response).0.into_body();
            assert_eq!(body.size_hint().exact(), Some((kib * KIB) as u64));
            assert!(!body.is_end_stream());
            let all = block_on((&mut body).collect()).unwrap();
            assert_eq!(all.trailers().unwrap()["last"], "1");
            assert_eq!(all.to_bytes().len(), kib * KIB);
            assert!(body.is_end_stream());
        }
    }
}

#[test]
fn a_break_fails_a_buffered_success_and_follows_an_errors_bytes() {
    let judge = Judge::new().buffer_body(9 * KIB);
    let broken = |status: u16| response(status, Version::HTTP_11, 1, Some(Step::Break));
    let exchange = judge.exchange(&Method::GET, &HeaderMap::new());
    assert!(block_on(exchange.reply(broken(200), None, |_| pending::<()>())).is_err());

    let mut body = judged(&judge, broken(503)).0.into_body();
    assert_eq!(body.size_hint().exact(), None);
    assert!(block_on(body.frame()).unwrap().is_ok());
    assert!(block_on(body.frame()).unwrap().is_err());
}

#[test]
fn only_an_unread_http2_failure_is_released() {
    for (status, version, is_released) in [
        (503, Version::HTTP_2, true),
        (503, Version::HTTP_11, false),
        (200, Version::HTTP_2, false),
    ] {
        let response = response(status, version, 2000, None);
        let alive = Arc::downgrade(&response.body().alive);
        let (response, _) = judged(&Judge::new(), response);
        assert_eq!(alive.strong_count(), 1);
        release(response.extensions());
        assert_eq!(alive.strong_count() == 0, is_released);
        assert_eq!(block_on(response.collect()).is_err(), is_released);
    }
}

#[test]
fn a_post_is_repeated_only_if_it_was_not_processed_or_is_safe() {
    let network = Verdict::retry(Reason::Network);
    for (judge, is_safe) in [(Judge::new(), false), (Judge::new().safe_to_repeat(), true)] {
        let mut exchange = judge.exchange(&Method::POST, &HeaderMap::new());
        assert_eq!(
            exchange.timed_out().reason(),
            is_safe.then_some(Reason::Timeout)
        );
        assert_eq!(exchange.failed(&std::fmt::Error, network, true), network);
        assert_eq!(
            exchange.failed(&std::fmt::Error, network, false) == network,
            is_safe
        );
        let is_retried = |exchange: &backoff_http::Exchange<'_>, status: u16| {
            let response = response(status, Version::HTTP_11, 0, None);
            let (_, kind) = block_on(exchange.reply(response, None, ready)).unwrap();
            matches!(kind, ReplyKind::Failure(verdict) if verdict.reason().is_some())
        };
        assert!(is_retried(&exchange, 429));
        assert_eq!(is_retried(&exchange, 503), is_safe);
        exchange.redirected();
        assert_eq!(is_retried(&exchange, 429), is_safe);
    }
}

#[test]
fn an_error_that_is_overruled_to_a_success_keeps_its_break_for_the_reader() {
    let judge = Judge::new().classify_reply(|_, _| ReplyKind::Success);
    let (response, kind) = judged(
        &judge,
        response(404, Version::HTTP_11, 1, Some(Step::Break)),
    );
    assert_eq!(kind, ReplyKind::Success);
    assert!(block_on(response.collect()).is_err());
}

#[test]
fn debug_shows_a_replys_status_and_none_of_its_body() {
    let shown = std::sync::OnceLock::new();
    let judge = Judge::new().classify_reply(|reply, ours| {
        shown.get_or_init(|| format!("{reply:?}"));
        ours
    });
    let (response, _) = judged(&judge, response(503, Version::HTTP_11, 1, None));
    let (reply, body) = (shown.get().unwrap(), format!("{:?}", response.body()));
    assert!(reply.contains("503") && reply.len() < KIB, "{reply}");
    assert!(body.contains("ReadAhead") && body.len() < KIB, "{body}");
}
