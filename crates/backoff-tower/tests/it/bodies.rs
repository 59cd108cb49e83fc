//! What each attempt gets of a body, however much of it the attempts before have read.

use std::io;
use std::sync::{Arc, Mutex};

use backoff_tower::requests::ReplayBody;
use backoff_tower::{RetryLayer, Stop};
use bytes::Bytes;
use futures::channel::mpsc;
use futures::stream::{self, BoxStream, StreamExt};
use http::{HeaderMap, Request, Response};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, Full, StreamBody};
use tokio::task::yield_now;
use tokio::time::Instant;
use tower::{Layer, ServiceExt, service_fn};

use crate::{Count, SLOW, ms};

type Streamed = StreamBody<BoxStream<'static, io::Result<Frame<Bytes>>>>;

/// Each frame comes after a `Pending`.
fn streamed(frames: Vec<io::Result<Frame<Bytes>>>) -> Streamed {
    let frames = stream::iter(frames).then(async |frame| {
        yield_now().await;
        frame
    });
    StreamBody::new(frames.boxed())
}

fn status(code: u16) -> io::Result<Response<String>> {
    Ok(Response::builder()
        .status(code)
        .body(String::new())
        .unwrap())
}

fn trailers() -> HeaderMap {
    HeaderMap::from_iter([(http::header::ETAG, 7.into())])
}

#[tokio::test(start_paused = true)]
async fn last_attempt_gets_every_byte_and_the_trailers_unless_too_much_was_read() {
    let mut rng = fastrand::Rng::with_seed(16);
    let mut outcomes = [0, 0];
    for _ in 0..400 {
        let sizes = [0, 1, 7, 4095, 4096, 5000];
        let chunks: Vec<Bytes> = (0..rng.usize(0..8))
            .map(|n| vec![n as u8; rng.choice(sizes).unwrap()].into())
            .collect();
        let (whole, limit) = (chunks.concat(), rng.usize(0..15_000));
        let reads = [rng.usize(0..6), rng.usize(0..4)];
        let frames = chunks
            .into_iter()
            .map(Frame::data)
            .chain([Frame::trailers(trailers())]);

        let (calls, most_read) = (Count::default(), Arc::new(Mutex::new(0)));
        let shared = (calls.clone(), most_read.clone(), whole);
        let inner = service_fn(move |request: Request<ReplayBody<Streamed>>| {
            let (calls, most_read, whole) = shared.clone();
            async move {
                assert_eq!(request.extensions().get(), Some(&"kept"));
                assert!(*most_read.lock().unwrap() <= limit);
                let mut body = request.into_body();
                assert_eq!(body.size_hint().exact(), None);
                let Some(&frames) = reads.get(calls.add()) else {
                    let all = body.collect().await.unwrap();
                    assert_eq!(all.trailers(), Some(&trailers()));
                    assert_eq!(all.to_bytes(), whole);
                    return status(200);
                };
                let mut read = Vec::new();
                for _ in 0..frames {
                    let frame = body.frame().await.transpose().unwrap();
                    read.extend(frame.and_then(|it| it.into_data().ok()).unwrap_or_default());
                }
                assert!(whole.starts_with(&read));
                let mut most_read = most_read.lock().unwrap();
                *most_read = read.len().max(*most_read);
                status(503)
            }
        });
        let request = Request::put("/")
            .extension("kept")
            .body(streamed(frames.map(Ok).collect()));
        let service = RetryLayer::http(SLOW).replay_body(limit).layer(inner);
        let succeeded = service.oneshot(request.unwrap()).await.unwrap().status() == 200;
        assert_eq!(succeeded, *most_read.lock().unwrap() <= limit);
        outcomes[usize::from(succeeded)] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 50), "{outcomes:?}");
}

#[tokio::test(start_paused = true)]
async fn four_mebibytes_are_replayed_and_no_more() {
    for (size, reads, expected) in [
        (4 << 20, true, 3),
        ((4 << 20) + 1, true, 1),
        (5 << 20, false, 1),
    ] {
        let calls = Count::default();
        let counted = calls.clone();
        let inner = service_fn(move |request: Request<ReplayBody<Full<Bytes>>>| {
            counted.add();
            async move {
                let mut body = request.into_body();
                assert_eq!(body.size_hint().exact(), Some(size as u64));
                if reads {
                    let data = body.frame().await.unwrap().unwrap().into_data().unwrap();
                    assert_eq!((data.len(), body.size_hint().exact()), (size, Some(0)));
                    assert!(body.is_end_stream());
                }
                status(503)
            }
        });
        let request = Request::new(Full::from(vec![0; size]));
        RetryLayer::http(SLOW)
            .layer(inner)
            .oneshot(request)
            .await
            .unwrap();
        assert_eq!(calls.get(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn attempt_that_is_still_sending_fails_once_it_is_retried_but_the_last_goes_on() {
    let (sender, frames) = mpsc::unbounded::<io::Result<Frame<Bytes>>>();
    sender
        .unbounded_send(Ok(Frame::data("early ".into())))
        .unwrap();
    let (uploads, started) = mpsc::unbounded();
    let inner = service_fn(move |request: Request<ReplayBody<Streamed>>| {
        let upload = async {
            request
                .into_body()
                .collect()
                .await
                .map(|it| it.to_bytes())
                .ok()
        };
        uploads.unbounded_send(tokio::spawn(upload)).unwrap();
        async {
            yield_now().await;
            status(503)
        }
    });
    let request = Request::new(StreamBody::new(frames.boxed()));
    RetryLayer::http(SLOW)
        .layer(inner)
        .oneshot(request)
        .await
        .unwrap();
    let uploads: Vec<_> = started.collect().await;
    assert!(uploads[0].is_finished() && uploads[1].is_finished());
    sender
        .unbounded_send(Ok(Frame::data("late".into())))
        .unwrap();
    drop(sender);
    let sent = futures::future::try_join_all(uploads).await.unwrap();
    assert_eq!(sent, [None, None, Some("early late".into())]);
}

#[tokio::test(start_paused = true)]
async fn body_that_fails_is_not_sent_again() {
    let inner = service_fn(async |request: Request<ReplayBody<Streamed>>| {
        let mut body = request.into_body();
        assert!(body.frame().await.unwrap().is_ok());
        assert!(body.frame().await.unwrap().unwrap_err().is::<io::Error>());
        assert!(body.frame().await.unwrap().is_err() && !body.is_end_stream());
        status(503)
    });
    let body = streamed(vec![
        Ok(Frame::data("half".into())),
        Err(crate::calls::reset()),
    ]);
    let response = RetryLayer::http(SLOW)
        .layer(inner)
        .oneshot(Request::new(body))
        .await
        .unwrap();
    assert_eq!(
        response.extensions().get(),
        Some(&Stop::Refused("the request's body failed"))
    );
}

#[tokio::test(start_paused = true)]
async fn chunks_under_4_kib_are_replayed_joined_and_others_without_a_copy() {
    let chunks = [1, 4095, 4096, 1].map(|size| Bytes::from(vec![0; size]));
    let (sender, sent) = mpsc::unbounded();
    let inner = service_fn(move |request: Request<ReplayBody<Streamed>>| {
        let sender = sender.clone();
        async move {
            let data = request.into_body().into_data_stream().map(Result::unwrap);
            sender
                .unbounded_send(data.collect::<Vec<_>>().await)
                .unwrap();
            status(503)
        }
    });
    let body = streamed(chunks.clone().map(Frame::data).map(Ok).into());
    let service = RetryLayer::http(SLOW).layer(inner);
    service.oneshot(Request::new(body)).await.unwrap();
    let replayed = sent.skip(1).next().await.unwrap();
    assert_eq!(
        Vec::from_iter(replayed.iter().map(Bytes::len)),
        [4096, 4096, 1]
    );
    assert_eq!(replayed[1].as_ptr(), chunks[2].as_ptr());
}

#[tokio::test(start_paused = true)]
async fn body_that_outlasts_its_call_keeps_nothing() {
    let (sender, mut bodies) = mpsc::unbounded();
    let inner = service_fn(move |request: Request<ReplayBody<Full<Bytes>>>| {
        sender.unbounded_send(request.into_body()).unwrap();
        async { status(200) }
    });
    let chunk = Bytes::from(vec![0; 4096]);
    let service = RetryLayer::http(SLOW).layer(inner);
    service
        .oneshot(Request::new(Full::new(chunk.clone())))
        .await
        .unwrap();
    let mut body = bodies.next().await.unwrap();
    drop(body.frame().await.unwrap().unwrap());
    assert!(chunk.is_unique());
}

#[tokio::test(start_paused = true)]
async fn error_whose_body_stalls_is_an_answer_after_half_the_time_left() {
    let inner = service_fn(async |_: Request<ReplayBody<String>>| {
        let stalled: Streamed = StreamBody::new(stream::pending().boxed());
        Response::builder().status(503).body(stalled)
    });
    let (layer, start) = (RetryLayer::http(SLOW).timeout(ms(800)), Instant::now());
    let response = layer
        .layer(inner)
        .oneshot(Request::new(String::new()))
        .await;
    assert_eq!(response.unwrap().status(), 503);
    assert_eq!(start.elapsed(), ms(400));
}
