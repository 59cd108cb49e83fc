//! Passwords, ACL users and TLS.

use std::time::Duration;

use anyhow::{Result, ensure};
use backoff_core::{Clock, StdClock};
use backoff_redis::{ErrorKind, Fleet};
use backoff_servers::free_port;

use super::ensure_shared;
use crate::server::Server;
use crate::until;

/// The rules that `docs/guides/fleet.md` gives.
const RULES: &str = "~limits:* +evalsha +eval +hmget +hset +hdel +pttl +pexpire +unlink";

/// Waits until the fleet fails in this way, and returns the error.
pub fn failure(fleet: &Fleet, kind: ErrorKind) -> Result<String> {
    let throttle = fleet.throttle("any");
    throttle.hold_until(StdClock.now() + Duration::from_secs(1));
    let has_failed = || {
        fleet
            .status()
            .last_error()
            .is_some_and(|it| it.kind() == kind)
    };
    until(&format!("the error is {kind:?}"), || Ok(has_failed()))
        .map_err(|error| error.context(fleet.status()))?;
    let status = fleet.status();
    ensure!(!status.is_connected() && status.faults() == 1, "{status:?}");
    Ok(format!("{status} {fleet:?}"))
}

pub fn acl(program: &str) -> Result<String> {
    let server = Server::running(program, &[])?;
    let mut user = vec!["ACL", "SETUSER", "app", "on", ">s3cr3t/#@ :%"];
    user.extend(RULES.split(' '));
    server.tell(&user)?;
    server.tell(&[
        "ACL", "SETUSER", "meek", "on", ">s3cr3t", "~*", "+@all", "-hmget",
    ])?;
    server.tell(&["SET", "limits:rubbish", "rubbish"])?;
    server.tell(&["CONFIG", "SET", "requirepass", "s3cr3t"])?;

    let builder = || Fleet::builder().prefix("limits:");
    let in_url = builder().open(server.url_as("app:s3cr3t%2F%23%40%20%3A%25"))?;
    let given = builder()
        .user("app")
        .password("s3cr3t/#@ :%")
        .open(server.url())?;
    let default_user = builder().open(server.url_as(":s3cr3t") + "?protocol=resp3")?;
    ensure_shared([&in_url, &given], "rubbish")?;
    ensure_shared([&default_user, &given], "other")?;

    for fleet in [
        Fleet::open(server.url())?,
        Fleet::open(server.url_as(":s3cr3t-no"))?,
        Fleet::open(server.url_as("nobody:s3cr3t"))?,
        Fleet::open(server.url_as("meek:s3cr3t"))?,
        Fleet::open(server.url_as("app:s3cr3t%2F%23%40%20%3A%25"))?,
    ] {
        let error = failure(&fleet, ErrorKind::Denied)?;
        ensure!(!error.contains("s3cr3t"), "{error}");
    }
    Ok("the least rights suffice, and five wrong logins are denied".to_owned())
}

pub fn tls(program: &str) -> Result<String> {
    let [own, client, stranger] =
        [(); 3].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]));
    let (own, client, stranger) = (own?, client?, stranger?);
    let (mut server, port) = (Server::absent(program)?, free_port()?.to_string());
    std::fs::write(server.folder().join("own.pem"), own.cert.pem())?;
    std::fs::write(
        server.folder().join("own.key"),
        own.signing_key.serialize_pem(),
    )?;
    std::fs::write(server.folder().join("client.pem"), client.cert.pem())?;
    let options = "--tls-cert-file own.pem --tls-key-file own.key --tls-ca-cert-file client.pem";
    server.start(
        &options
            .split(' ')
            .chain(["--tls-port", &port])
            .collect::<Vec<_>>(),
    )?;

    let url = format!("rediss://127.0.0.1:{port}");
    let known =
        Fleet::builder().client_certificate(client.cert.pem(), client.signing_key.serialize_pem());
    let secure = known.clone().root_certificates(own.cert.pem()).open(&url)?;
    ensure_shared([&secure, &Fleet::open(server.url())?], "name")?;

    let distrustful = known.root_certificates(stranger.cert.pem()).open(&url)?;
    let error = failure(&distrustful, ErrorKind::Unreachable)?;
    ensure!(error.contains("certificate"), "{error}");
    failure(
        &Fleet::builder()
            .root_certificates(own.cert.pem())
            .open(&url)?,
        ErrorKind::Unreachable,
    )?;
    failure(&Fleet::open(&url)?, ErrorKind::Unreachable)?;
    Ok("certificates are checked both ways".to_owned())
}
