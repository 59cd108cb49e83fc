//! Cluster and Sentinel.

use anyhow::{Result, ensure};
use backoff_redis::{ErrorKind, Fleet};
use backoff_servers::free_port;

use super::access::failure;
use super::ensure_shared;
use crate::server::Server;
use crate::until;

/// Each fleet is given one node, and finds the keys that the other has.
pub fn cluster(program: &str) -> Result<String> {
    let buses = [free_port()?.to_string(), free_port()?.to_string()];
    let node = |bus: &str| {
        Server::running(
            program,
            &["--cluster-enabled", "yes", "--cluster-port", bus],
        )
    };
    let nodes = [node(&buses[0])?, node(&buses[1])?];
    nodes[0].tell(&["CLUSTER", "ADDSLOTSRANGE", "0", "8191"])?;
    nodes[1].tell(&["CLUSTER", "ADDSLOTSRANGE", "8192", "16383"])?;
    nodes[0].tell(&[
        "CLUSTER",
        "MEET",
        "127.0.0.1",
        &nodes[1].port.to_string(),
        &buses[1],
    ])?;
    for node in &nodes {
        let info = || node.ask::<String>(&["CLUSTER", "INFO"]);
        until("the cluster is up", || {
            Ok(info()?.contains("cluster_state:ok"))
        })?;
    }
    let fleets = [Fleet::open(nodes[0].url())?, Fleet::open(nodes[1].url())?];
    for name in ["a", "b", "c", "d", "e", "f"] {
        ensure_shared([&fleets[0], &fleets[1]], name)?;
    }
    let keys: [usize; 2] = [nodes[0].ask(&["DBSIZE"])?, nodes[1].ask(&["DBSIZE"])?];
    let faults = fleets.map(|fleet| fleet.status().faults());
    ensure!(
        !keys.contains(&0) && faults == [0, 0],
        "keys {keys:?}, faults {faults:?}"
    );
    Ok(format!("keys on two nodes, {keys:?}, are shared"))
}

/// A Sentinel's own address is refused. An address whose server is made a replica and then a
/// primary again, as in a failover behind one name, is rejoined.
pub fn sentinel(program: &str) -> Result<String> {
    let sentinel = Server::running(program, &["--sentinel"])?;
    failure(&Fleet::open(sentinel.url())?, ErrorKind::Refused)?;

    let (server, primary) = (
        Server::running(program, &[])?,
        Server::running(program, &[])?,
    );
    let (first, second) = (Fleet::open(server.url())?, Fleet::open(server.url())?);
    ensure_shared([&first, &second], "before")?;
    server.tell(&["REPLICAOF", "127.0.0.1", &primary.port.to_string()])?;
    let error = failure(&first, ErrorKind::Refused)?;
    ensure!(error.contains("READONLY"), "{error}");
    server.tell(&["REPLICAOF", "NO", "ONE"])?;
    ensure_shared([&first, &second], "after")?;
    Ok("a Sentinel and a replica are refused, and a new primary is rejoined".to_owned())
}
