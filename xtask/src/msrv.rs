//! Every published crate must build on the `rust-version` that it declares.

use anyhow::{Context, Result};
use xshell::Shell;

use crate::{toolchain, workspace};

pub fn run(sh: &Shell) -> Result<()> {
    for package in workspace::published(sh)? {
        let name = &package.name;
        let version = (package.rust_version.as_deref())
            .with_context(|| format!("{name} declares no `rust-version`"))?;
        toolchain::oldest(sh, version)?
            .args(["check", "--locked", "--all-features", "--package", name])
            .run()?;
    }
    Ok(())
}
