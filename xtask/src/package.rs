//! Each published crate must be fit for the registry, and build from its package alone.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace::{self, Package};

const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

/// With this line, docs.rs labels each item with the features that it needs.
const FEATURE_LABELS: &str = "#![cfg_attr(docsrs, feature(doc_cfg))]";

pub fn run(sh: &Shell) -> Result<()> {
    let packages = workspace::published(sh)?;
    for package in &packages {
        inspect(sh, package).with_context(|| package.name.clone())?;
    }
    cmd!(sh, "cargo deny --locked check bans licenses sources").run()?;
    let selection = packages.iter().flat_map(|p| ["--package", &p.name]);
    cmd!(sh, "cargo package --quiet --locked --allow-dirty")
        .args(["--no-verify", "--target-dir", "target"])
        .args(selection)
        .run()?;
    build_unpacked(sh, &packages)
}

/// In place of cargo's own verification, which from its second run on builds each crate against
/// the first copy that it cached of each sibling.
fn build_unpacked(sh: &Shell, packages: &[Package]) -> Result<()> {
    let root = workspace::root().join("target/unpacked");
    sh.remove_path(root.join("crates"))?;
    let crates = sh.create_dir(root.join("crates"))?;
    let mut manifest = String::from(
        "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n\n[patch.crates-io]\n",
    );
    for Package { name, version, .. } in packages {
        // `-m` dates the files now, so that cargo sees that they have changed.
        let archive = format!("target/package/{name}-{version}.crate");
        cmd!(sh, "tar -xzmf {archive} -C {crates}").quiet().run()?;
        manifest += &format!("{name}.path = \"crates/{name}-{version}\"\n");
    }
    sh.write_file(root.join("Cargo.toml"), manifest)?;
    sh.copy_file("Cargo.lock", &root)?;
    let _inside = sh.push_dir(&root);
    Ok(cmd!(sh, "cargo check --workspace --all-features --target-dir ..").run()?)
}

fn inspect(sh: &Shell, package: &Package) -> Result<()> {
    let (name, folder) = (&package.name, &package.folder);
    ensure!(package.description.is_some(), "it has no description");

    let files = cmd!(
        sh,
        "cargo package --quiet --list --allow-dirty --package {name}"
    )
    .read()?;
    for file in LICENCES.into_iter().chain(["README.md"]) {
        ensure!(
            files.lines().any(|line| line == file),
            "{file} is not in its package"
        );
    }
    // They are links, which a checkout without symlinks turns into one line of text.
    for licence in LICENCES {
        let same = sh.read_file(folder.join(licence))? == sh.read_file(licence)?;
        ensure!(same, "its {licence} is not the workspace's");
    }

    if !package.features.is_empty() {
        ensure!(
            package.documents_all_features,
            "docs.rs is not told to use `all-features`"
        );
        let front_page = sh.read_file(folder.join("src/lib.rs"))?;
        ensure!(
            front_page.contains(FEATURE_LABELS),
            "lib.rs lacks {FEATURE_LABELS}"
        );
    }
    Ok(())
}
