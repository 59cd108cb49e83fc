//! Makes a module of each recipe in the manual, named for its heading, so that the tests run the
//! very code that is shown.

use std::path::PathBuf;
use std::{env, fs, io};

const PAGE: &str = "../../../docs/integrations/sdks.md";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={PAGE}");
    let mut modules = String::new();
    for section in fs::read_to_string(PAGE)?.split("\n## ").skip(1) {
        let name = section.lines().next().unwrap_or_default().replace('-', "_");
        let blocks = section.split("```rust\n").skip(1);
        let code: String = blocks.filter_map(|it| it.split("```").next()).collect();
        modules += &format!("pub mod with_{name} {{\n{code}}}\n");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("recipes.rs"), modules)
}
