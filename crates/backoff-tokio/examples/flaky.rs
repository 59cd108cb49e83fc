//! Calls a flaky TCP server on loopback: an immediate retry, a backoff, an obeyed hint, success.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use backoff_tokio::{Classified, Policy, Reason, Verdict, retry};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    tracing_subscriber::fmt()
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .init();
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(serve(listener));

    let reply = retry(&Policy::MODEL_CALL, |_| ask(address))
        .logged("greet")
        .await?;

    println!("success: {reply}");
    Ok(())
}

/// One attempt. Each failure gets its verdict where it happens.
async fn ask(address: SocketAddr) -> Result<String, Classified<io::Error>> {
    let reply = read_reply(address).await?;
    let failure = |text: &str| io::Error::other(text);
    let hint = reply
        .strip_prefix("WAIT ")
        .and_then(|seconds| seconds.parse().ok());
    match (reply.as_str(), hint) {
        (_, Some(seconds)) => Err(Classified::retry_after(
            failure("too many calls"),
            Duration::from_secs(seconds),
        )),
        ("", _) => Err(Classified::new(
            failure("the server hung up"),
            Verdict::retry(Reason::Network),
        )),
        ("BUSY", _) => Err(Classified::new(
            failure("the server is busy"),
            Verdict::retry(Reason::ServerError),
        )),
        _ => Ok(reply),
    }
}

async fn read_reply(address: SocketAddr) -> io::Result<String> {
    let mut reply = String::new();
    TcpStream::connect(address)
        .await?
        .take(1024)
        .read_to_string(&mut reply)
        .await?;
    Ok(reply)
}

async fn serve(listener: TcpListener) -> io::Result<()> {
    for reply in ["", "BUSY", "WAIT 2", "hello, at the fourth attempt"] {
        listener
            .accept()
            .await?
            .0
            .write_all(reply.as_bytes())
            .await?;
    }
    Ok(())
}

#[test]
fn succeeds_after_the_backoff_and_the_hint() {
    let start = std::time::Instant::now();
    main().unwrap();
    assert!(start.elapsed() >= Duration::from_millis(2500));
}
