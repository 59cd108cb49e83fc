//! Measures this workspace and its peers on the same work. Run it with `cargo xtask bench`.

mod calls;
mod counted;
mod events;
mod footprint;
mod layers;
mod on_tokio;
mod queue;
mod rows;
mod table;
mod work;

use anyhow::{Result, bail};
use xshell::Shell;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let parts: &[fn(&Shell) -> Result<()>] = match args[..] {
        // These three are how it calls itself, for measurements that need a process of their own.
        ["case", row, case, rounds] => {
            return counted::run_case(row.parse()?, case.parse()?, rounds.parse()?);
        }
        ["wait", contender, tasks] => return on_tokio::wait(contender, tasks.parse()?),
        ["event", work, event, rounds] => {
            return events::run_case(work, event.parse()?, rounds.parse()?);
        }
        ["events"] => return events::print(&Shell::new()?),
        ["queue"] => return queue::print(&Shell::new()?),
        [] => &[
            counted::print,
            on_tokio::print,
            footprint::print,
            events::print,
            queue::print,
        ],
        ["instructions"] => &[counted::print],
        ["tokio"] => &[on_tokio::print],
        ["build"] => &[footprint::print],
        _ => bail!("usage: cargo xtask bench [instructions | tokio | build | events | queue]"),
    };
    let sh = Shell::new()?;
    table::print_heading();
    parts.iter().try_for_each(|print| print(&sh))
}
