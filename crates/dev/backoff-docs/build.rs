//! Makes a doctest module of every Markdown page, so that none can be forgotten.
//!
//! The pages are the workspace's, unless `cargo xtask released` names another root.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=BACKOFF_DOCS_ROOT");
    let root = env::var_os("BACKOFF_DOCS_ROOT").unwrap_or_else(|| "../../..".into());
    let root = Path::new(&root).canonicalize()?;
    let mut modules = String::new();
    let mut folders = vec![root.clone(), root.join("docs")];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder)? {
            let page = entry?.path();
            if page.is_dir() && folder != root {
                folders.push(page);
            // `backoff-sdks` compiles that page, since the SDKs take minutes to build.
            } else if page.extension().is_some_and(|it| it == "md") && !page.ends_with("sdks.md") {
                let name = page.strip_prefix(&root).unwrap_or(&page).with_extension("");
                let name = name
                    .to_string_lossy()
                    .to_lowercase()
                    .replace(['-', '/', '\\'], "_");
                modules += &format!("#[doc = include_str!({page:?})]\nmod {name} {{}}\n");
            }
        }
    }
    println!("cargo::rerun-if-changed={}", root.join("docs").display());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("pages.rs"), modules)
}
