//! `RetryLayer::grpc`, and the verdict for a `Status`.

mod client;
mod heads;
mod live;
mod server;
mod transport;
mod verdicts;

use tonic::Status;

fn pushback(value: &str) -> Status {
    let mut status = Status::unavailable("later");
    status
        .metadata_mut()
        .insert("grpc-retry-pushback-ms", value.parse().unwrap());
    status
}
