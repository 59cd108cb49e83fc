//! The `no_std` crates must build where there is no `std` and no allocator.

use anyhow::Result;
use xshell::Shell;

use crate::toolchain::{self, CORTEX_M0};

const BARE_METAL: [&str; 3] = [
    CORTEX_M0,
    "thumbv7em-none-eabihf",
    "riscv32imac-unknown-none-elf",
];

pub fn run(sh: &Shell) -> Result<()> {
    for target in BARE_METAL {
        for features in ["", "defmt,embedded-hal,serde,stream"] {
            toolchain::cross(sh, "build", target)?
                .args(["--package", "backoff-core", "--features", features])
                .run()?;
        }
    }
    Ok(())
}
