//! The code that a failure of the transport counts as.

use std::error::Error;
use std::sync::Arc;

use backoff_tower::{Reason, Verdict, classify_status_with};
use tokio::io::{AsyncWriteExt, duplex};
use tokio::time::{sleep, timeout};
use tonic::{Code, Status, TimeoutExpired};
use tower::timeout::error::Elapsed;

use crate::{LONG, ms};

const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const GOAWAY: u8 = 7;

fn frame(kind: u8, stream: u8, words: &[u32]) -> Vec<u8> {
    let head = [0, 0, 4 * words.len() as u8, kind, 0, 0, 0, 0, stream];
    let payload = words.iter().flat_map(|word| word.to_be_bytes());
    head.into_iter().chain(payload).collect()
}

fn caused_by(error: impl Error + Send + Sync + 'static) -> Status {
    let mut status = Status::unknown("");
    status.set_source(Arc::new(error));
    status
}

/// The status of a call on stream 1 that the server answers with this frame.
async fn answered(answer: Vec<u8>) -> Status {
    let (near, mut far) = duplex(4096);
    let (mut client, connection) = h2::client::handshake(near).await.unwrap();
    tokio::spawn(connection);
    let request = http::Request::post("http://127.0.0.1/").body(()).unwrap();
    let (reply, _body) = client.send_request(request, true).unwrap();
    // Paused time moves on only once the request has been written.
    sleep(ms(1)).await;
    far.write_all(&[frame(SETTINGS, 0, &[]), answer].concat())
        .await
        .unwrap();
    caused_by(timeout(LONG, reply).await.unwrap().unwrap_err())
}

/// The codes that, when chosen alone, have it retried.
fn retried_as(status: &Status) -> Vec<Code> {
    let is_retried = |code: &Code| classify_status_with(status, &[*code]).reason().is_some();
    (1..=16).map(Code::from_i32).filter(is_retried).collect()
}

#[tokio::test(start_paused = true)]
async fn reset_has_the_code_that_the_protocol_gives_it() {
    for (reason, code) in [
        (h2::Reason::CANCEL, Code::Cancelled),
        (h2::Reason::ENHANCE_YOUR_CALM, Code::ResourceExhausted),
        (h2::Reason::INADEQUATE_SECURITY, Code::PermissionDenied),
        (h2::Reason::PROTOCOL_ERROR, Code::Internal),
        (h2::Reason::NO_ERROR, Code::Internal),
    ] {
        let status = answered(frame(RST_STREAM, 1, &[reason.into()])).await;
        assert_eq!(retried_as(&status), [code], "{reason:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn call_that_the_server_never_took_up_is_retried_whatever_the_codes() {
    let refused = frame(RST_STREAM, 1, &[h2::Reason::REFUSED_STREAM.into()]);
    let shut_down_before_it = frame(GOAWAY, 0, &[0, h2::Reason::NO_ERROR.into()]);
    for answer in [refused, shut_down_before_it] {
        let verdict = classify_status_with(&answered(answer).await, &[]);
        assert_eq!(verdict, Verdict::retry(Reason::Network));
    }
}

#[test]
fn timeout_of_tonic_or_tower_is_a_deadline_exceeded() {
    for status in [caused_by(TimeoutExpired(())), caused_by(Elapsed::new())] {
        assert_eq!(retried_as(&status), [Code::DeadlineExceeded]);
    }
}
