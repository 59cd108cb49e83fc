//! Compares each published crate with its `public-api.txt`, so that a break shows in a diff.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use xshell::{Shell, cmd};

use crate::toolchain;
use crate::workspace::{self, Package};

pub fn run(sh: &Shell, args: &[String]) -> Result<()> {
    let write = match args {
        [] => false,
        [flag] if flag == "--write" => true,
        _ => bail!("usage: cargo xtask api [--write]"),
    };
    let mut changed = Vec::new();
    for package in workspace::published(sh)? {
        let (path, listing) = (package.folder.join("public-api.txt"), list(sh, &package)?);
        if write {
            sh.write_file(path, listing)?;
            continue;
        }
        let recorded = if path.exists() {
            sh.read_file(path)?
        } else {
            String::new()
        };
        if !recorded.lines().eq(listing.lines()) {
            print_missing('-', &recorded, &listing);
            print_missing('+', &listing, &recorded);
            changed.push(package.name);
        }
    }
    ensure!(
        changed.is_empty(),
        "the public API of {} changed: if that is meant, run `cargo xtask api --write`",
        changed.join(", ")
    );
    Ok(())
}

fn list(sh: &Shell, package: &Package) -> Result<String> {
    let name = &package.name;
    toolchain::pinned(sh)?
        .env("RUSTC_BOOTSTRAP", "1")
        .args(["rustdoc", "--quiet", "--locked", "--lib", "--all-features"])
        .args(["--package", name, "--"])
        .args(["-Zunstable-options", "--output-format", "json"])
        // Adapters and their users reach hidden items, so those are promised too.
        .arg("--document-hidden-items")
        .run()?;
    let json = toolchain::pinned_dir().join(format!("doc/{}.json", name.replace('-', "_")));
    Ok(cmd!(
        sh,
        "cargo run --quiet --locked --package backoff-api -- {json}"
    )
    .read()?
        + "\n")
}

/// Prints the lines of `text` that `other` lacks.
fn print_missing(sign: char, text: &str, other: &str) {
    let other: BTreeSet<&str> = other.lines().collect();
    for line in text.lines().filter(|line| !other.contains(line)) {
        println!("{sign} {line}");
    }
}
