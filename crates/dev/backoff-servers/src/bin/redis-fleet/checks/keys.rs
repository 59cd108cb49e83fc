//! What is kept on the server, and how often it is asked.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use backoff_blocking::{Clock, StdClock};
use backoff_redis::{ErrorKind, Fleet};

use super::access::failure;
use super::ensure_shared;
use crate::server::Server;
use crate::{sleep, until};

pub fn names_and_lives(program: &str) -> Result<String> {
    let server = Server::running(program, &[])?;
    let open = || Fleet::builder().prefix("app/").open(server.url());
    let (first, second, long) = (open()?, open()?, "é".repeat(500_000));
    let names = [
        "",
        " ",
        "a b\r\n\0{c}*\"'",
        "模型🦀",
        &long,
        &(long.clone() + "x"),
    ];
    for name in names {
        ensure!(
            second.throttle(name).held_until().is_none(),
            "two names share a key"
        );
        ensure_shared([&first, &second], name)?;
    }
    let keys: Vec<Vec<u8>> = server.ask(&["KEYS", "*"])?;
    ensure!(keys.len() == names.len(), "{} keys", keys.len());
    for key in keys {
        let life: i64 = redis::cmd("PTTL").arg(&key).query(&mut server.connect()?)?;
        let is_fit =
            key.starts_with(b"app/") && key.len() < 400 && (60_000..=120_000).contains(&life);
        ensure!(is_fit, "{} lives {life} ms", key.escape_ascii());
    }

    // A hold outlives the process that gave it, which had no time for an exchange of its own.
    let brief = open()?;
    until("it is connected", || Ok(brief.status().is_connected()))?;
    brief
        .throttle("brief")
        .hold_until(StdClock.now() + Duration::from_secs(600));
    drop((first, second, brief));
    until("the fleets have hung up", || {
        Ok(server.info("clients", "connected_clients:")? == 1)
    })?;
    let scripts = server.scripts_run()?;
    sleep(0.5);
    ensure!(
        server.scripts_run()? == scripts,
        "a dropped fleet still exchanges"
    );
    let later = open()?;
    let (throttle, soon) = (
        later.throttle("brief"),
        StdClock.now() + Duration::from_secs(500),
    );
    until("the hold is heard of", || {
        Ok(throttle.held_until() > Some(soon))
    })?;
    Ok("one key for any name, each with a life, and nothing after a drop".to_owned())
}

pub fn rubbish(program: &str) -> Result<String> {
    let server = Server::running(program, &[])?;
    let (first, second) = (Fleet::open(server.url())?, Fleet::open(server.url())?);
    let key = "backoff:name";
    ensure_shared([&first, &second], "name")?;
    let sound: String = server.ask(&["HGET", key, "fleet"])?;
    let (huge, altered) = ("9".repeat(1 << 20), sound.replace(":", ":9"));
    let harms: [&[&str]; 9] = [
        &["SET", key, &huge],
        &["ZUNIONSTORE", key, "1", "zset"],
        &["HSET", key, "fleet", "1 00000000 {}"],
        &["HSET", key, "fleet", &altered],
        &["HSET", key, "fleet", &sound[..sound.len() / 2]],
        &["HDEL", key, "fleet"],
        &["HSET", key, "ledger", "NaN"],
        &["HSET", key, "ledger", &huge],
        &["PERSIST", key],
    ];
    let throttle = first.throttle("name");
    server.tell(&["ZADD", "zset", "1", "member"])?;
    for harm in harms {
        server.tell(harm)?;
        let is_mended = || {
            // The hold that was in the key is written back.
            _ = throttle.held_until();
            let newcomer = Fleet::open(server.url())?.throttle("name");
            _ = newcomer.held_until();
            sleep(0.1);
            Ok(newcomer.held_until().is_some() && server.ask::<i64>(&["PTTL", key])? > 60_000)
        };
        until("the key is mended", is_mended).context(harm[0].to_owned())?;
        ensure_shared([&first, &second], "name")?;
    }
    until("it has rejoined", || Ok(first.status().is_connected()))?;
    let status = first.status();
    let kind = status.last_error().map(backoff_redis::Error::kind);
    ensure!(kind == Some(ErrorKind::DataLost), "{status:?}");

    // A later format is not rubbish.
    let later = format!("3{}", &sound[1..]);
    server.tell(&["HSET", "backoff:any", "fleet", &later])?;
    server.tell(&["EXPIRE", "backoff:any", "60"])?;
    let error = failure(&Fleet::open(server.url())?, ErrorKind::Unreadable)?;
    let kept: String = server.ask(&["HGET", "backoff:any", "fleet"])?;
    ensure!(kept == later && error.contains("format 3"), "{error}");
    Ok(format!(
        "{} kinds are mended, and a later format is left alone",
        harms.len()
    ))
}
