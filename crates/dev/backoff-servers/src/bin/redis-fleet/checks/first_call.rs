//! What binds a process from its first call.

use std::time::Duration;

use anyhow::{Result, ensure};
use backoff_blocking::{Clock, Policy, Reason, StdClock, Stop, Throttle, retry};
use backoff_core::{Gate, Quota};
use backoff_redis::Fleet;

use crate::server::Server;
use crate::{sleep, until};

const MINUTE: Duration = Duration::from_secs(60);

fn call(throttle: &Throttle) -> Result<(), Stop> {
    let call = retry(Policy::DEFAULT, |_| Ok::<_, Reason>(())).throttle(throttle);
    (call.timeout(Duration::from_secs(5)).call()).map_err(|it| it.stop())
}

pub fn run(program: &str) -> Result<String> {
    let server = Server::running(program, &[])?;
    let (open, connected) = (|| Fleet::open(server.url()), Fleet::open(server.url())?);
    let used_before = connected.throttle("hold");
    ensure!(call(&used_before).is_ok() && connected.status().is_connected());

    // None of these fleets is kept, and each process ends at once.
    open()?.throttle("hold").hold_until(StdClock.now() + MINUTE);
    let spent = Quota::requests().with_remaining(0).with_reset(30 * MINUTE);
    open()?.throttle("quota").hear_quota(&spent, &StdClock);
    let one = || Throttle::new().max_requests(1, MINUTE);
    ensure!(call(&open()?.throttle_with("limit", one())).is_ok());
    sleep(0.2);

    for name in ["hold", "quota", "limit"] {
        for throttle in [open()?.throttle(name), connected.throttle(name)] {
            let result = call(&throttle);
            ensure!(result == Err(Stop::Deadline), "{name}: {result:?}");
        }
    }

    let (unlimited, limited) = (
        connected.throttle("later"),
        connected.throttle_with("later", one()),
    );
    let results = [call(&unlimited), call(&limited)];
    ensure!(results == [Ok(()), Err(Stop::Deadline)], "{results:?}");

    // A server may close a connection that is idle.
    server.tell(&["CLIENT", "KILL", "TYPE", "normal"])?;
    open()?
        .throttle("closed")
        .hold_until(StdClock.now() + MINUTE);
    ensure!(call(&connected.throttle("closed")) == Err(Stop::Deadline));
    drop((connected, used_before, unlimited, limited));
    until("the last throttle has hung up", || {
        Ok(server.info("clients", "connected_clients:")? == 1)
    })?;
    Ok("a hold, a spent quota and a spent limit stop a newcomer's first call".to_owned())
}
