//! Finds the Rust for other targets and for the MSRV.
//!
//! Each comes from rustup, unless a variable names a folder that holds `bin/cargo`:
//!
//! | Variable | Toolchain |
//! | --- | --- |
//! | `XTASK_CROSS_RUST` | Builds for other targets. It needs `rust-src` for those it has no `core` for. |
//! | `XTASK_MSRV_RUST` | The oldest supported Rust |

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::workspace;

/// The smallest target: no compare-and-swap, no divide instruction, no floating point.
pub const CORTEX_M0: &str = "thumbv6m-none-eabi";

/// `cargo SUBCOMMAND --target TARGET`.
pub fn cross<'a>(sh: &'a Shell, subcommand: &str, target: &str) -> Result<Cmd<'a>> {
    let prefix = env::var_os("XTASK_CROSS_RUST").map(PathBuf::from);
    let libraries = program(sh, prefix.as_deref(), "rustc")?
        .args(["--print", "target-libdir", "--target", target])
        .read()?;
    let cargo = program(sh, prefix.as_deref(), "cargo")?
        .env("CARGO_TARGET_DIR", cross_dir())
        .args([subcommand, "--locked", "--target", target]);
    if Path::new(&libraries).is_dir() {
        return Ok(cargo);
    }
    ensure!(prefix.is_some(), "run `rustup target add {target}` first");
    Ok(cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=core"))
}

/// The Cortex-M0 program `name`, as the `firmware` profile builds it.
pub fn image(name: &str) -> PathBuf {
    cross_dir().join(CORTEX_M0).join("firmware").join(name)
}

/// Where cross builds go: apart, so that two toolchains do not undo each other's work.
fn cross_dir() -> PathBuf {
    workspace::root().join("target/cross")
}

/// The `cargo` of the oldest supported Rust, which is `version`.
pub fn oldest<'a>(sh: &'a Shell, version: &str) -> Result<Cmd<'a>> {
    let prefix = env::var_os("XTASK_MSRV_RUST").map(PathBuf::from);
    let tool = |name: &str| match &prefix {
        Some(prefix) => program(sh, Some(prefix), name),
        None => Ok(cmd!(sh, "rustup run {version} {name}")),
    };
    let found = (tool("rustc")?.arg("--version").read())
        .with_context(|| format!("run `rustup toolchain install {version}` first"))?;
    ensure!(
        found.starts_with(&format!("rustc {version}")),
        "expected Rust {version}, found {found}"
    );
    Ok(tool("cargo")?.env("CARGO_TARGET_DIR", workspace::root().join("target/msrv")))
}

/// One of a toolchain's programs, which must find its siblings before any others.
fn program<'a>(sh: &'a Shell, prefix: Option<&Path>, name: &str) -> Result<Cmd<'a>> {
    let Some(prefix) = prefix else {
        return Ok(sh.cmd(name));
    };
    let bin = prefix.join("bin");
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(std::iter::once(bin.clone()).chain(env::split_paths(&path)))?;
    Ok(sh.cmd(bin.join(name)).env("PATH", path))
}
