//! Hedging, held to its targets. The seeds are not those of the manual.

use backoff_simulator::hedge::{Client, Tail, run};

#[test]
fn rare_stalls_are_cut_short_for_few_more_attempts() {
    for seed in 1..3 {
        let outcome = run(Tail::Stalls, Client::Learned, 5000, seed);
        let (slowest, extra) = (outcome.percentile(0.995), outcome.extra);
        assert!(slowest < 3.0 && extra < 0.1, "{slowest}, {extra}");
    }
}

#[test]
fn no_load_is_made_worse() {
    for tail in [
        Tail::Heavy,
        Tail::TwoModes(0.2),
        Tail::Everyone,
        Tail::Loaded,
    ] {
        let [plain, hedged] = [Client::Plain, Client::Learned].map(|it| run(tail, it, 5000, 1));
        // A tenth allows for chance, since a hedge changes what the server draws next.
        for share in [0.5, 0.95, 0.995] {
            let ratio = hedged.percentile(share) / plain.percentile(share);
            assert!(
                ratio < 1.1 && hedged.extra < 0.1,
                "{tail:?}: {ratio}, {}",
                hedged.extra
            );
        }
    }
}
