//! A real nginx with `limit_req` or `limit_conn`, on loopback.
//!
//! `nginx` must be on `PATH`.

use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::{Process, free_port};

const PATIENCE: Duration = Duration::from_secs(10);

/// The limit that all requests share.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// Requests a second.
    pub rate: u32,
    /// How many more may come at once. At least 1.
    pub burst: u32,
    /// The seconds in each 429's `Retry-After`, if it has one.
    pub retry_after: Option<u32>,
}

/// One line of nginx's access log.
#[derive(Clone, Debug)]
pub struct Entry {
    /// When nginx answered, since the Unix epoch, to the millisecond.
    pub at: Duration,
    /// The answer.
    pub status: u16,
    /// The request's path and query.
    pub target: String,
}

/// A running nginx that answers a GET for any path with 200 or 429. Dropping it ends it.
#[derive(Debug)]
pub struct Nginx {
    process: Process,
    address: SocketAddr,
    folder: TempDir,
}

impl Nginx {
    /// Starts it on a free port, and waits until it answers.
    pub fn start(limit: Limit) -> Result<Self> {
        let Limit { rate, burst, .. } = limit;
        // `return` would answer before `limit_req` is asked.
        let zone = format!("limit_req_zone $server_port zone=all:1m rate={rate}r/s;");
        let content = format!("limit_req zone=all burst={burst} nodelay; empty_gif;");
        Self::with(&zone, &content, limit.retry_after)
    }

    /// Starts one that passes at most `most` requests at once to `upstream`, and gives no hints.
    pub fn start_proxy(most: usize, upstream: SocketAddr) -> Result<Self> {
        let content = format!("limit_conn all {most}; proxy_pass http://{upstream};");
        Self::with("limit_conn_zone $server_port zone=all:1m;", &content, None)
    }

    fn with(zone: &str, content: &str, retry_after: Option<u32>) -> Result<Self> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, free_port()?));
        let folder = tempfile::tempdir()?;
        fs::write(
            folder.path().join("nginx.conf"),
            config(address, zone, content, retry_after),
        )?;
        let process = Command::new("nginx")
            .args(["-c", "nginx.conf", "-e", "stderr", "-p"])
            .arg(folder.path())
            .spawn()
            .context(
                "cannot run nginx: install it, and put it on PATH (Debian has it in /usr/sbin)",
            )?;
        let mut nginx = Self {
            process: Process(process),
            address,
            folder,
        };
        let start = Instant::now();
        while let Err(error) = nginx.ping() {
            if let Some(status) = nginx.process.0.try_wait()? {
                bail!("nginx ended with {status}");
            }
            ensure!(start.elapsed() < PATIENCE, "nginx is silent: {error}");
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(nginx)
    }

    /// The base URL, with no slash at the end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Every request that has been answered, in order.
    pub fn log(&self) -> Result<Vec<Entry>> {
        // nginx logs after it answers. It has one thread, so a later answer means it has logged.
        self.ping()?;
        let text = fs::read_to_string(self.folder.path().join("access.log"))?;
        let read = |line: &str| entry(line).with_context(|| format!("bad log line {line:?}"));
        text.lines().map(read).collect()
    }

    fn ping(&self) -> Result<()> {
        let mut socket = TcpStream::connect(self.address)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.write_all(b"GET /.ping HTTP/1.0\r\n\r\n")?;
        let mut reply = String::new();
        socket.read_to_string(&mut reply)?;
        ensure!(reply.starts_with("HTTP/1.1 204"), "bad reply {reply:?}");
        Ok(())
    }
}

/// One process in the foreground, so that killing it leaves nothing behind.
fn config(address: SocketAddr, zone: &str, content: &str, retry_after: Option<u32>) -> String {
    let header = |seconds: u32| format!("add_header Retry-After {seconds} always;");
    let hint = retry_after.map(header).unwrap_or_default();
    format!(
        "daemon off;
        master_process off;
        pid nginx.pid;
        error_log stderr error;
        events {{ worker_connections 1000; }}
        http {{
            client_body_temp_path temp;
            fastcgi_temp_path temp;
            proxy_temp_path temp;
            scgi_temp_path temp;
            uwsgi_temp_path temp;
            log_format brief '$msec $status $request_uri';
            access_log access.log brief;
            {zone}
            limit_conn_status 429;
            limit_conn_log_level info;
            limit_req_status 429;
            limit_req_log_level info;
            server {{
                listen {address};
                error_page 429 @limited;
                location / {{ {content} }}
                location @limited {{ {hint} return 429; }}
                location = /.ping {{ access_log off; return 204; }}
            }}
        }}"
    )
}

fn entry(line: &str) -> Option<Entry> {
    let mut fields = line.splitn(3, ' ');
    Some(Entry {
        // `$msec` always has three decimals.
        at: Duration::from_millis(fields.next()?.replace('.', "").parse().ok()?),
        status: fields.next()?.parse().ok()?,
        target: fields.next()?.to_owned(),
    })
}
