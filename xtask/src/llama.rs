//! Runs `backoff-reqwest` against llama.cpp's server, on loopback. `llama-server` must be on `PATH`.
//!
//! Without a GGUF file as its argument, it downloads a model of 270 MB and converts it, which takes
//! Python. The result is kept in `target/llama`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

use crate::workspace;

const PACKAGES: [&str; 3] = ["gguf==0.19.0", "huggingface_hub", "numpy"];

pub fn run(sh: &Shell, args: &[String]) -> Result<()> {
    let model = match args {
        [] => small_model(sh)?,
        [path] => std::path::absolute(path)?,
        _ => bail!("usage: cargo xtask llama [MODEL.gguf]"),
    };
    Ok(cmd!(
        sh,
        "cargo run --package backoff-servers --bin llama -- {model}"
    )
    .run()?)
}

fn small_model(sh: &Shell) -> Result<PathBuf> {
    let folder = sh.create_dir(workspace::root().join("target/llama"))?;
    let [model, unfinished, python] =
        ["model.gguf", "unfinished.gguf", "python"].map(|name| folder.join(name));
    if !model.exists() {
        cmd!(sh, "python3 -m venv {python}").run()?;
        cmd!(sh, "{python}/bin/pip install --quiet")
            .args(PACKAGES)
            .run()?;
        cmd!(
            sh,
            "{python}/bin/python crates/dev/backoff-servers/to_gguf.py {unfinished}"
        )
        .run()?;
        std::fs::rename(unfinished, &model)?;
    }
    Ok(model)
}
