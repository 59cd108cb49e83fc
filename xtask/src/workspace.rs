//! What cargo knows of the workspace, so that no task keeps its own list of crates.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

/// A crate that is meant for the registry.
pub struct Package {
    pub name: String,
    pub version: String,
    pub folder: PathBuf,
    pub description: Option<String>,
    /// All but `default`.
    pub features: Vec<String>,
    pub documents_all_features: bool,
    pub rust_version: Option<String>,
}

pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

/// Builds the checks against real servers as the `test` task does, which spares building their dependencies
/// again with other features. Returns the programs' folder.
pub fn programs(sh: &Shell) -> Result<PathBuf> {
    cmd!(
        sh,
        "cargo build --workspace --all-features --example=workers"
    )
    .args([
        "--bin=nginx-retry-after",
        "--bin=nginx-many-callers",
        "--bin=redis-fleet",
    ])
    .run()?;
    Ok(root().join("target/debug"))
}

pub fn published(sh: &Shell) -> Result<Vec<Package>> {
    let json = cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?;
    let metadata: Value = serde_json::from_str(&json)?;
    let packages = metadata["packages"].as_array();
    (packages.context("cargo listed no packages")?.iter())
        .filter(|package| package["publish"].is_null())
        .map(|package| read(package).context("cargo's metadata has an unknown form"))
        .collect()
}

fn read(package: &Value) -> Option<Package> {
    let features = package["features"].as_object()?.keys();
    Some(Package {
        name: package["name"].as_str()?.to_owned(),
        version: package["version"].as_str()?.to_owned(),
        folder: Path::new(package["manifest_path"].as_str()?)
            .parent()?
            .to_owned(),
        description: package["description"].as_str().map(str::to_owned),
        documents_all_features: package["metadata"]["docs"]["rs"]["all-features"] == true,
        features: features.filter(|f| *f != "default").cloned().collect(),
        rust_version: package["rust_version"].as_str().map(str::to_owned),
    })
}
