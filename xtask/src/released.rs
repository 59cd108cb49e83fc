//! Runs the Rust blocks of the released README and manual against today's crates.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace;

/// The commit of the latest release.
const RELEASE: &str = "46263d9fa0abf51d0c23b5f54d4b5c4bace85f82";

pub fn run(sh: &Shell) -> Result<()> {
    let root = workspace::root();
    let pages = root.join("target/released");
    take_pages(sh, &pages)?;

    // The packages and features are those of the `test` task, so its build is used as it stands.
    // `--package backoff-docs` would choose other features, and build the dependencies again.
    let tests = cmd!(sh, "cargo test --workspace --all-features --doc")
        .env("BACKOFF_DOCS_ROOT", &pages)
        .env("RUSTDOC", root.join("crates/dev/backoff-docs/rustdoc.sh"));
    eprintln!("$ {tests}");
    let output = Command::from(tests).stderr(Stdio::inherit()).output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    print!("{report}");
    ensure!(
        output.status.success(),
        "the manual of {RELEASE}, which is in target/released, fails against today's crates"
    );

    // Counting by path also shows that these were the released pages, and not today's.
    let is_released_block = |line: &&str| line.contains("target/released/") && line.ends_with("ok");
    let blocks = report.lines().filter(is_released_block).count();
    ensure!(blocks > 0, "no Rust block of {RELEASE} was found");
    println!("{blocks} blocks of the released manual pass");
    Ok(())
}

/// Leaves in `folder` only the release's `README.md` and the pages in `docs`.
fn take_pages(sh: &Shell, folder: &Path) -> Result<()> {
    let files = cmd!(sh, "git ls-tree -r --name-only {RELEASE} README.md docs/")
        .read()
        .with_context(|| {
            format!("cannot read the released commit {RELEASE}: a shallow clone needs `git fetch --unshallow`")
        })?;
    sh.remove_path(folder)?;
    sh.create_dir(folder.join("docs"))?;
    for page in files.lines().filter(|file| file.ends_with(".md")) {
        let text = cmd!(sh, "git show {RELEASE}:{page}").output()?.stdout;
        sh.write_file(folder.join(page), text)?;
    }
    Ok(())
}
