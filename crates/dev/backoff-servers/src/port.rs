//! Where a server listens.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result};

/// A port below those that the system gives to clients, so that it stays free while a server is down.
pub fn free_port() -> Result<u16> {
    let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
    let mut ports = std::iter::repeat_with(|| fastrand::u16(20_000..32_000)).take(100);
    ports.find(is_free).context("no port is free")
}
