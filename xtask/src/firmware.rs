//! Runs the example firmware on an emulated Cortex-M0. Needs `qemu-system-arm`.

use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use xshell::Shell;

use crate::toolchain::{self, CORTEX_M0};

const PACKAGE: [&str; 4] = ["--package", "backoff-firmware", "--profile", "firmware"];

/// A fault leaves firmware spinning, and QEMU with it.
const PATIENCE: Duration = Duration::from_secs(180);

pub fn run(sh: &Shell) -> Result<()> {
    toolchain::cross(sh, "clippy", CORTEX_M0)?
        .args(PACKAGE)
        .args(["--", "-D", "warnings"])
        .run()?;
    toolchain::cross(sh, "build", CORTEX_M0)?
        .args(PACKAGE)
        .run()?;
    for name in ["sensor", "embassy"] {
        emulate(name).with_context(|| format!("the {name} firmware"))?;
    }
    Ok(())
}

fn emulate(name: &str) -> Result<()> {
    let mut qemu = Command::new("qemu-system-arm")
        .args(["-machine", "microbit", "-nodefaults", "-display", "none"])
        .args(["-semihosting-config", "enable=on,target=native"])
        // Time is counted in instructions, 256 ns each: repeatable, and faster than real time.
        .args(["-icount", "shift=8,sleep=off"])
        .arg("-kernel")
        .arg(toolchain::image(name))
        .stdin(Stdio::null())
        .spawn()
        .context("cannot start qemu-system-arm")?;
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(status) = qemu.try_wait()? {
            ensure!(status.success(), "failed with {status}");
            return Ok(());
        }
        thread::sleep(Duration::from_millis(50));
    }
    qemu.kill()?;
    qemu.wait()?;
    bail!("still running after {PATIENCE:?}")
}
