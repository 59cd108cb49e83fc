//! Retries a loopback server that always hangs up, until another thread cancels.

use std::io::{self, Read};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use backoff_blocking::{Attempt, CancelToken, Policy, Schedule, Stop, retry};

const POLICY: Policy = Schedule::exponential(Duration::from_millis(100), Duration::from_secs(5))
    .deadline(Duration::from_secs(10));

fn main() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    thread::spawn(move || listener.incoming().for_each(drop));

    let token = CancelToken::new();
    let button = token.clone();
    thread::spawn(move || {
        thread::sleep(Duration::from_secs(1));
        button.cancel();
    });

    let read_byte = |attempt: Attempt| -> io::Result<()> {
        let mut stream = TcpStream::connect(address)?;
        // A thread cannot be interrupted, so the socket enforces the attempt's time.
        stream.set_read_timeout(attempt.remaining())?;
        stream.read_exact(&mut [0])
    };
    let start = Instant::now();
    let result = retry(&POLICY, read_byte)
        .attempt_timeout(Duration::from_secs(2))
        .on_retry(|error, retry| println!("{retry}: {error}"))
        .cancel_on(&token)
        .call();

    match result {
        Err(stopped) if stopped.stop() == Stop::Cancelled => {
            println!("at {:.1?}, {stopped}", start.elapsed());
            Ok(())
        }
        other => Err(io::Error::other(format!("not cancelled: {other:?}"))),
    }
}

#[test]
fn is_cancelled() {
    main().unwrap();
}
