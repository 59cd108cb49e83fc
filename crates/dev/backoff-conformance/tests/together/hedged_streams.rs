//! A hedged stream races to its first content, and only the winner's items are delivered.

use backoff_tokio::{Hedge, Reason, Stop, Throttle, retry_stream};
use futures::{StreamExt, stream};
use tokio::time::{Instant, sleep};

use crate::{SLOW, ms, paused, secs};

/// Each item comes after so many milliseconds. `(` begins a preamble, `.` ends the last, and `!` fails.
type Script = &'static [(u64, &'static str)];

const STALLS: Script = &[(10, "(a"), (30_000, "a.")];
const PROMPT: Script = &[(10, "(b"), (90, "b"), (100, "b.")];

async fn read(scripts: &[Script], idle: Option<u64>) -> (String, u128) {
    let (hedge, throttle, start) = (Hedge::after(secs(1)), Throttle::new(), Instant::now());
    let open = async |attempt: backoff_tokio::Attempt| {
        let item = async |&(millis, item): &(u64, &'static str)| {
            sleep(ms(millis)).await;
            (item != "!").then_some(item).ok_or(Reason::Network)
        };
        Ok(stream::iter(scripts[attempt.number() as usize - 1]).then(item))
    };
    let items = retry_stream(SLOW, &open)
        .preamble(|it| it.starts_with('('))
        .complete_when(|it| it.ends_with('.'))
        .idle_timeout(idle.map(ms))
        .throttle(&throttle)
        .hedge(&hedge)
        .into_stream();
    let shown = items.map(|item| {
        assert!(throttle.running() <= 1, "the loser still runs");
        item.map_err(|it| it.stop()).unwrap_or_else(Stop::as_str)
    });
    let all = shown.collect::<Vec<_>>().await.join(" ");
    assert_eq!(throttle.running(), 0);
    (all, start.elapsed().as_millis())
}

#[test]
fn only_the_winners_items_are_delivered() {
    paused(async || {
        let cases: [(&[Script], Option<u64>, &str, u128); 8] = [
            (&[STALLS, PROMPT], None, "(b b b.", 1200),
            (&[&[(10, "(a"), (1040, "a.")], PROMPT], None, "(a a.", 1050),
            (&[&[(10, "a"), (5000, "a.")]], None, "a a.", 5010),
            (&[STALLS, &[(10, "(b"), (10, "!")]], None, "(a a.", 30_010),
            (
                &[&[(10, "(a"), (1040, "(a")], PROMPT],
                None,
                "(b b b.",
                1200,
            ),
            (
                &[STALLS, &[(10, "b"), (10, "!")]],
                None,
                "b committed",
                1020,
            ),
            (&[STALLS, STALLS, PROMPT], Some(2000), "(b b b.", 4210),
            (
                &[STALLS, &[(1500, "(b"), (1500, "b"), (9000, "b.")]],
                Some(2000),
                "(b b committed",
                6000,
            ),
        ];
        for (scripts, idle, expected, took) in cases {
            assert_eq!(
                read(scripts, idle).await,
                (expected.into(), took),
                "{scripts:?}"
            );
        }
    });
}
