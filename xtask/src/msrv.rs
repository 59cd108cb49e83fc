//! The published crates must build on the `rust-version` that they declare.

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use crate::{toolchain, workspace};

pub fn run(sh: &Shell) -> Result<()> {
    let packages = workspace::published(sh)?;
    let version = packages.first().and_then(|it| it.rust_version.as_deref());
    ensure!(
        (packages.iter()).all(|it| it.rust_version.as_deref() == version),
        "the crates do not all declare the same `rust-version`"
    );
    Ok(
        toolchain::oldest(sh, version.context("no `rust-version` is declared")?)?
            .args(["check", "--locked", "--all-features"])
            .args(packages.iter().flat_map(|it| ["--package", &it.name]))
            .run()?,
    )
}
