//! `cargo xtask mutants [GROUP]`: do the tests notice when the code is changed? It needs
//! cargo-mutants.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// The least share of viable mutants that must be caught.
const TARGET: f64 = 0.95;

/// Seconds for the first round's tests, and for a later round's. A hang counts as caught, so each
/// is several times what the tests take.
const TIMEOUTS: [u32; 2] = [60, 600];

const CORE: &str = "-p backoff-core";
const CORE_TESTS: &str = "-C --package=backoff-conformance -C --lib -C --test=it \
    -C --test=tokio -C --test=blocking -C --test=costs \
    -C --test=together";
const OWN_TESTS: &str = "-C --lib -C --test=it";
/// Some rules are reached only through another crate, such as a client or the simulator.
const ALL_TESTS: &str = "--test-workspace=true -C --lib -C --test=it -C --test=hedging \
    -C --test=fleet -C --test=failover -C --test=targets -C --test=no_harm -C --test=together";

/// Some files, the tests nearest to them, and the slower ones that a survivor then faces.
struct Group {
    name: &'static str,
    package: &'static str,
    files: &'static [&'static str],
    tests: &'static [&'static str],
}

const GROUPS: [Group; 10] = [
    Group::whole("http", "-p backoff-http"),
    Group::whole("llm", "-p backoff-llm"),
    Group::whole("reqwest", "-p backoff-reqwest"),
    Group::whole("failover", "-p backoff-failover"),
    Group::whole("tower", "-p backoff-tower"),
    Group::whole("redis", "-p backoff-redis"),
    Group {
        name: "async",
        package: CORE,
        files: &[
            "call/*.rs",
            "options/**/*.rs",
            "drive/*.rs",
            "drive/retrier/*.rs",
            "drive/stream/*.rs",
            "gate/**/*.rs",
        ],
        tests: &[
            "-C --package=backoff-conformance -C --test=tokio",
            CORE_TESTS,
            ALL_TESTS,
        ],
    },
    Group {
        name: "blocking",
        package: CORE,
        files: &["drive/blocking/*.rs"],
        tests: &[
            "-C --package=backoff-conformance -C --test=blocking",
            CORE_TESTS,
        ],
    },
    Group {
        name: "throttle",
        package: "-p backoff-throttle",
        files: &[],
        tests: &[OWN_TESTS, ALL_TESTS],
    },
    // With no files named, a group takes those of its package that no other does.
    Group {
        name: "deciding",
        package: CORE,
        files: &[],
        tests: &[OWN_TESTS, CORE_TESTS, ALL_TESTS],
    },
];

pub fn run(sh: &Shell, names: &[String]) -> Result<()> {
    let known = GROUPS.map(|group| group.name);
    ensure!(
        names.iter().all(|name| known.contains(&name.as_str())),
        "the groups are {known:?}"
    );
    let (mut caught, mut missed) = (0, 0);
    for group in GROUPS
        .iter()
        .filter(|group| names.is_empty() || names.iter().any(|name| name == group.name))
    {
        let (group_caught, survivors) = group.run(sh)?;
        println!(
            "{}: {group_caught} caught, {} missed\n{survivors}",
            group.name,
            survivors.lines().count()
        );
        (caught, missed) = (caught + group_caught, missed + survivors.lines().count());
    }
    let share = caught as f64 / (caught + missed) as f64;
    println!(
        "{caught} of {} viable mutants caught: {:.1}%",
        caught + missed,
        share * 100.0
    );
    ensure!(share >= TARGET, "too many mutants survive");
    Ok(())
}

impl Group {
    const fn whole(name: &'static str, package: &'static str) -> Self {
        Self {
            name,
            package,
            files: &[],
            tests: &[OWN_TESTS, ALL_TESTS],
        }
    }

    /// How many were caught, a hang included, and the list of those that were not.
    fn run(&self, sh: &Shell) -> Result<(usize, String)> {
        let folder = sh.current_dir().join("target/mutants");
        let output = sh.create_dir(folder.join(self.name))?;
        let read = |list: &str| sh.read_file(output.join(format!("mutants.out/{list}.txt")));
        let (package, filters) = (self.package.split(' ').collect::<Vec<_>>(), self.filters());
        let (mut viable, mut survivors) = (0, String::new());
        for (round, tests) in self.tests.iter().enumerate() {
            let (package, filters, tests) = (&package, &filters, tests.split_whitespace());
            // A later round takes only the survivors, by name.
            let only = survivors
                .lines()
                .map(|name| format!("--re=^{}$", escaped(name)))
                .collect::<Vec<_>>();
            if round > 0 && only.is_empty() {
                break;
            }
            let mutants = cmd!(
                sh,
                "cargo mutants {package...} {filters...} {tests...} {only...} --output {output}"
            )
            .args(["--all-features", "--cap-lints=true"])
            .arg(format!("--timeout={}", TIMEOUTS[round.min(1)]))
            .env("CARGO_TARGET_DIR", folder.join("build"))
            .env("RUST_BACKTRACE", "0");
            // It exits with 2 for survivors and 3 for hangs.
            let status = std::process::Command::from(mutants).status()?;
            ensure!(
                matches!(status.code(), Some(0 | 2 | 3)),
                "cargo-mutants failed"
            );
            let missed = read("missed")?;
            if round == 0 {
                let caught = read("caught")?.lines().count() + read("timeout")?.lines().count();
                (viable, survivors) = (caught + missed.lines().count(), missed);
            } else {
                // `--re` lets every deleted field through, so a later round tries more than it is given.
                let is_missed = |name: &&str| missed.lines().any(|it| it == *name);
                survivors = Vec::from_iter(survivors.lines().filter(is_missed)).join("\n");
            }
        }
        Ok((viable - survivors.lines().count(), survivors))
    }

    fn filters(&self) -> Vec<String> {
        let filter = |flag: &str, file: &&str| format!("--{flag}=crates/*/src/{file}");
        if !self.files.is_empty() {
            return self.files.iter().map(|file| filter("file", file)).collect();
        }
        let siblings = GROUPS.iter().filter(|group| group.package == self.package);
        siblings
            .flat_map(|group| group.files)
            .map(|file| filter("exclude", file))
            .collect()
    }
}

/// A regular expression for exactly this text.
fn escaped(text: &str) -> String {
    text.chars()
        .map(|character| format!("\\x{{{:x}}}", u32::from(character)))
        .collect()
}
