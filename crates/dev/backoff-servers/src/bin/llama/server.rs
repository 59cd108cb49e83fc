//! A real `llama-server`, which keeps its port when it is started again.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use backoff_reqwest::reqwest::{Client, RequestBuilder};
use backoff_servers::{Process, free_port};
use serde_json::Value;

/// Dropping it ends the process.
pub struct Server {
    process: Option<Process>,
    port: u16,
    client: Client,
}

impl Server {
    /// Picks a free port, and starts nothing yet.
    pub fn new() -> Result<Self> {
        Ok(Self {
            process: None,
            port: free_port()?,
            // It may close a connection just as that is used again, which would add an attempt.
            client: Client::builder()
                .no_proxy()
                .pool_max_idle_per_host(0)
                .build()?,
        })
    }

    /// Kills the process if there is one, and starts another. It does not wait for the model.
    pub fn restart(&mut self, model: &Path) -> Result<()> {
        self.kill();
        let process = Command::new("llama-server")
            .args(["--host", "127.0.0.1", "--port", &self.port.to_string()])
            .args([
                "--threads",
                "1",
                "--ctx-size",
                "1024",
                "--parallel",
                "2",
                "--jinja",
            ])
            .arg("--model")
            .arg(model)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot run llama-server: install llama.cpp, and put it on PATH")?;
        self.process = Some(Process(process));
        Ok(())
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        let request = self
            .client
            .post(format!("http://127.0.0.1:{}{path}", self.port));
        request
            .header("content-type", "application/json")
            .body(body.to_string())
    }
}
