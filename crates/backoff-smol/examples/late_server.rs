//! Keeps connecting to a loopback server that starts listening late.

use std::io;
use std::time::Duration;

use backoff_smol::{Policy, Schedule, retry};
use smol::net::{TcpListener, TcpStream};

const POLICY: Policy = Schedule::exponential(Duration::from_millis(50), Duration::from_secs(1))
    .deadline(Duration::from_secs(10));

fn main() -> io::Result<()> {
    smol::block_on(async {
        // A free port, on which nothing listens until the server starts.
        let address = TcpListener::bind("127.0.0.1:0").await?.local_addr()?;
        let server = smol::spawn(async move {
            smol::Timer::after(Duration::from_millis(500)).await;
            TcpListener::bind(address).await?.accept().await
        });

        let stream = retry(&POLICY, |_| TcpStream::connect(address))
            .on_retry(|error, retry| println!("{retry}: {error}"))
            .await?;

        println!("connected to {}", stream.peer_addr()?);
        server.await.map(drop)
    })
}

#[test]
fn connects() {
    main().unwrap();
}
