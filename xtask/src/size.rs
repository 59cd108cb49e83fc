//! The flash that retrying adds to a Cortex-M0 image, beside backon's in the same build.

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol};
use xshell::Shell;

use crate::toolchain::{self, CORTEX_M0};

/// What backon 1.7.1 added when the limits were set. They are shares of the smaller of this and
/// today's figure, so that a compiler that suits backon less does not loosen them.
const BACKON_BYTES: u64 = 3756;

/// Each `size-*` image, what it shows, and the percentage of backon that it may take.
/// An image with a limit must also be free of soft-float and panic code.
const IMAGES: [(&str, &str, Option<u64>); 5] = [
    ("next", "Backoff::next, const policy", Some(40)),
    ("closure", "closure form, const policy", Some(40)),
    ("run-time", "Backoff::next, run-time policy", None),
    (
        "any",
        "Backoff::next, policy hidden from the optimiser",
        Some(100),
    ),
    ("backon", "backon", None),
];

struct Image {
    flash: u64,
    soft_float: bool,
    panics: bool,
}

pub fn run(sh: &Shell) -> Result<()> {
    toolchain::cross(sh, "build", CORTEX_M0)?
        .args(["--profile", "firmware", "--package", "backoff-firmware"])
        .run()?;
    let (empty, backon) = (measure(sh, "empty")?, measure(sh, "backon")?);
    ensure!(
        backon.soft_float && backon.panics,
        "backon has soft-float and panic code, so failing to find them means the search is blind"
    );
    let backon = backon.flash - empty.flash;

    let mut over = Vec::new();
    println!("| Image | Bytes added | Of backon | Limit | Soft-float | Panic code |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (name, label, percent) in IMAGES {
        let image = measure(sh, name)?;
        let added = image.flash - empty.flash;
        let limit = percent.map(|percent| backon.min(BACKON_BYTES) * percent / 100);
        println!(
            "| {label} | {added} | {}% | {} | {} | {} |",
            (added * 100).div_ceil(backon),
            limit.map_or(String::new(), |limit| limit.to_string()),
            if image.soft_float { "yes" } else { "no" },
            if image.panics { "yes" } else { "no" },
        );
        if limit.is_some_and(|limit| added > limit || image.soft_float || image.panics) {
            over.push(label);
        }
    }
    ensure!(over.is_empty(), "over its limits: {}", over.join("; "));
    Ok(())
}

fn measure(sh: &Shell, name: &str) -> Result<Image> {
    let bytes = sh.read_binary_file(toolchain::image(&format!("size-{name}")))?;
    let elf = object::File::parse(bytes.as_slice())?;
    let size = |section: &str| {
        let found = elf.section_by_name(section).map(|found| found.size());
        found.with_context(|| format!("size-{name} has no {section}"))
    };
    let links = |wanted: fn(&str) -> bool| elf.symbols().flat_map(|s| s.name()).any(wanted);
    Ok(Image {
        flash: size(".text")? + size(".rodata")?,
        soft_float: links(is_soft_float),
        panics: links(|symbol| symbol.contains("rust_begin_unwind")),
    })
}

/// Arm's ABI names these `__aeabi_fadd`, `__aeabi_dmul`, `__aeabi_ul2f` and so on.
fn is_soft_float(symbol: &str) -> bool {
    symbol.strip_prefix("__aeabi_").is_some_and(|routine| {
        routine.starts_with(['f', 'd']) || routine.ends_with("2f") || routine.ends_with("2d")
    })
}
