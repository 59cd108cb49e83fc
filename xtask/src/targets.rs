//! The `no_std` crates must build where there is no `std` and no allocator.

use anyhow::Result;
use xshell::Shell;

use crate::toolchain::{self, CORTEX_M0};

const BARE_METAL: [&str; 3] = [
    CORTEX_M0,
    "thumbv7em-none-eabihf",
    "riscv32imac-unknown-none-elf",
];

/// Each crate with no features, and with all that need no allocator.
const BUILDS: [(&str, &str); 4] = [
    ("backoff-core", ""),
    ("backoff-core", "defmt,embedded-hal,serde,stream"),
    ("backoff-embassy", ""),
    ("backoff-embassy", "defmt,serde,stream"),
];

pub fn run(sh: &Shell) -> Result<()> {
    for target in BARE_METAL {
        for (package, features) in BUILDS {
            toolchain::cross(sh, "build", target)?
                .args(["--package", package, "--features", features])
                .run()?;
        }
    }
    Ok(())
}
