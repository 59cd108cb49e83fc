//! A download that resumes with `Range` through 20 breaks, and matches its checksum.
//!
//! `cargo run -p backoff-reqwest --example download`

use std::pin::pin;
use std::time::{Duration, SystemTime};

use backoff_mock::{Ending, Received, Reply, Server};
use backoff_reqwest::StreamExt;
use backoff_tokio::stream::Stream;
use backoff_tokio::{Classified, Policy, Schedule, resume_stream};
use bytes::Bytes;
use futures_util::TryStreamExt;
use reqwest::header::{CONTENT_RANGE, IF_MATCH, RANGE};
use reqwest::{Client, StatusCode};

type Failure = Classified<Box<dyn std::error::Error + Send + Sync>>;

/// Three attempts in a row may fail. One that brings bytes restarts the count.
const POLICY: Policy =
    Schedule::exponential(Duration::from_millis(20), Duration::from_secs(5)).max_attempts(3);

const BREAKS: usize = 20;
const BYTES_PER_CONNECTION: usize = 10_000;

/// The version to fetch, as an index would list it beside the checksum.
const ETAG: &str = "\"v1\"";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut file = vec![0; (BREAKS + 1) * BYTES_PER_CONNECTION];
    fastrand::Rng::with_seed(1).fill(&mut file);
    let (expected, file) = (crc32fast::hash(&file), Bytes::from(file));
    let server = Server::start(move |request| serve_a_little(&file, request));
    let (client, url) = (Client::builder().no_proxy().build()?, server.url());

    let chunks = resume_stream(
        &POLICY,
        0,
        |_, offset| open(&client, &url, offset),
        |offset, chunk| *offset += chunk.len() as u64,
    )
    .reset_on_progress()
    .idle_timeout(Duration::from_secs(30))
    .on_retry(|_, retry| println!("{}: resuming in {:.0?}", retry.reason(), retry.delay()))
    .into_stream();

    let mut chunks = pin!(chunks);
    let mut checksum = crc32fast::Hasher::new();
    while let Some(chunk) = chunks.next().await {
        checksum.update(&chunk.map_err(|stopped| stopped.to_string())?);
    }
    assert_eq!(checksum.finalize(), expected);
    assert_eq!(server.calls(), BREAKS + 1);
    println!("CRC-32 {expected:08x} matches after {BREAKS} breaks");
    Ok(())
}

async fn open(
    client: &Client,
    url: &str,
    offset: u64,
) -> Result<impl Stream<Item = Result<Bytes, Failure>> + use<>, Failure> {
    // With `If-Match`, a file that has changed is a 412, not the second half of another file.
    let request = client.get(url).header(IF_MATCH, ETAG);
    let request = request.header(RANGE, format!("bytes={offset}-"));
    let response = request.send().await.map_err(transport)?;

    // A server that ignores `Range` starts again, which would repeat bytes.
    let (status, headers) = (response.status(), response.headers());
    let start = format!("bytes {offset}-");
    let range = headers.get(CONTENT_RANGE).map(|range| range.as_bytes());
    let continues = match status {
        StatusCode::OK => offset == 0,
        StatusCode::PARTIAL_CONTENT => range.is_some_and(|it| it.starts_with(start.as_bytes())),
        _ => false,
    };
    if !continues {
        let error = format!("status {status} does not continue from byte {offset}");
        let verdict = backoff_http::classify(status, headers, SystemTime::now());
        return Err(Classified::new(error.into(), verdict));
    }
    Ok(response.bytes_stream().map_err(transport))
}

fn transport(error: reqwest::Error) -> Failure {
    let verdict = backoff_reqwest::classify(&error);
    Classified::new(error.into(), verdict)
}

/// Promises the rest of the file, and breaks off early.
fn serve_a_little(file: &Bytes, request: &Received) -> Reply {
    let range = request.headers[RANGE].to_str().expect("text");
    let digits = range.trim_matches(|it: char| !it.is_ascii_digit());
    let (start, length): (usize, usize) = (digits.parse().expect("an offset"), file.len());
    let end = length.min(start + BYTES_PER_CONNECTION);
    Reply::status(206)
        .header(
            "content-range",
            format!("bytes {start}-{}/{length}", length - 1),
        )
        .header("content-length", length - start)
        .body(file.slice(start..end))
        .then(if end < length {
            Ending::Cut
        } else {
            Ending::Clean
        })
}

#[test]
fn the_checksum_matches() -> Result<(), Box<dyn std::error::Error>> {
    main()
}
