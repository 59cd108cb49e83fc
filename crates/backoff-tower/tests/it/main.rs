//! The layers through their public API, around tower's own layers, hyper and tonic.

mod bodies;
mod calls;
mod capacity;
mod debug;
mod grpc;
mod multiplexed;
mod requests;
mod sdk;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use backoff_tower::{Jitter, Policy, Schedule};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Longer than anything takes on a loaded machine.
const LONG: Duration = Duration::from_secs(60);

/// Three attempts, exactly `wait` apart.
const fn three_attempts(wait: Duration) -> Policy {
    let schedule = Schedule::constant(wait).jitter(Jitter::None);
    schedule.max_attempts(3).retry_after_jitter(0.0)
}

/// For tests on real time.
const QUICK: Policy = three_attempts(ms(1));

/// For tests on paused time.
const SLOW: Policy = three_attempts(ms(1000));

#[derive(Clone, Debug, Default)]
struct Count(Arc<AtomicUsize>);

impl Count {
    /// How many there were before.
    fn add(&self) -> usize {
        self.0.fetch_add(1, SeqCst)
    }

    fn get(&self) -> usize {
        self.0.load(SeqCst)
    }
}

/// A loopback port that refuses connections, and that nobody else is given while this lives.
fn reserve_port() -> (tokio::net::TcpSocket, std::net::SocketAddr) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}
