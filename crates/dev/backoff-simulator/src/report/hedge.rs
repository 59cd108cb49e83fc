//! Hedging's table and plot.

use anyhow::Result;
use backoff_simulator::hedge::{Client, Outcome, Tail, run};
use plotters::chart::SeriesLabelPosition::UpperLeft;

use super::plot::{self, Chart, OTHER, OURS, PEER, REFERENCE};
use super::{SEEDS, in_parallel, mean, table};

const CALLS: u32 = 20_000;

/// Each with a well-chosen fixed delay: about the 95th percentile of the server when it is well.
const TAILS: [(&str, Tail, f64); 6] = [
    ("3% stall for 30 s", Tail::Stalls, 0.8),
    ("A heavy tail", Tail::Heavy, 1.5),
    ("Two modes, 5% slow", Tail::TwoModes(0.05), 0.8),
    ("Two modes, 20% slow", Tail::TwoModes(0.2), 0.8),
    ("Slows for everyone", Tail::Everyone, 0.8),
    ("Slows with load", Tail::Loaded, 0.9),
];

const fn clients(delay: f64) -> [Client; 4] {
    [
        Client::Plain,
        Client::Fixed(delay),
        Client::Tower,
        Client::Learned,
    ]
}

pub fn tails() -> Result<()> {
    let row = |&(name, tail, delay): &(&str, Tail, f64)| {
        let [plain, fixed, tower, learned] = clients(delay).map(|client| {
            let runs: Vec<Outcome> = SEEDS.map(|seed| run(tail, client, CALLS, seed)).collect();
            let [a, b, c] = [0.5, 0.95, 0.995].map(|share| mean(&runs, |it| it.percentile(share)));
            format!(
                "{a:.2} / {b:.2} / {c:.2}, +{:.1}%",
                100.0 * mean(&runs, |it| it.extra)
            )
        });
        [name.to_owned(), plain, fixed, tower, learned]
    };
    let head = [
        "Server",
        "No hedge",
        "Fixed delay, no cap",
        "`tower::hedge`",
        "`Hedge::new()`",
    ];
    let title = "Seconds at the 50th / 95th / 99.5th percentile, and extra attempts";
    table(title, head, in_parallel(&TAILS, row));

    let chart = |(title, tail, delay): (&'static str, Tail, f64)| {
        let styles = [
            ("no hedge", REFERENCE),
            ("fixed delay", OTHER),
            ("tower::hedge", PEER),
            ("Hedge::new()", OURS),
        ];
        let line = |(client, (name, colour))| {
            let outcome = run(tail, client, CALLS, SEEDS.start);
            let at = |step: u32| f64::from(step) / 1000.0;
            let points = (0..=998).map(|it| (100.0 * at(it), outcome.percentile(at(it)).min(10.0)));
            (name, colour, points.step_by(2).collect())
        };
        Chart {
            title,
            x: "percentile of calls, and their seconds up to 10",
            lines: clients(delay).into_iter().zip(styles).map(line).collect(),
            legend: (tail == Tail::Stalls).then_some(UpperLeft),
        }
    };
    plot::draw(
        &plot::in_docs("hedging.svg"),
        vec![chart(TAILS[0]), chart(TAILS[5])],
    )
}
