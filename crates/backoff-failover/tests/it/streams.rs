//! Streams fail over before their first item, and after it only with a marker.

use backoff_failover::*;
use backoff_tokio::TokioTimer;
use futures::{StreamExt, stream};

use crate::secs;
use crate::world::Fault::{self, *};
use crate::world::{POLICY, blame};

type Script = &'static [Result<&'static str, Fault>];
type Item = Answer<Script, &'static str>;

const WHOLE: Script = &[Ok("start"), Ok("text"), Ok("end")];
const FROM_B: &str = "b:start b:text b:end";

fn failover(first: Script) -> Failover<Script, impl Overrule<Fault>> {
    let targets = [Target::new("a", first), Target::new("b", WHOLE)];
    Failover::new(targets).unwrap().blame(blame)
}

fn show(item: Result<Restartable<Item>, Stopped<Failures<Fault>>>) -> String {
    match item {
        Ok(Restartable::Item(it)) => format!("{}:{}", it.target.name(), it.value),
        Ok(Restartable::Restart(retry)) => format!("restart({:?})", retry.delay()),
        Err(stopped) => format!("{:?}({})", stopped.stop(), stopped.error().unwrap()),
    }
}

/// What the consumer gets without and with `.restartable()`, which must not depend on the form.
async fn outputs(first: Script) -> [String; 2] {
    macro_rules! options {
        ($stream:expr) => {
            ($stream.preamble(|it| it.value == "start")).complete_when(|it| it.value == "end")
        };
    }
    let open = |it: std::sync::Arc<Target<Script>>, _| Ok(it.iter().copied());
    let blocking =
        || options!(failover(first).blocking_retry_stream_on(ManualClock::new(), POLICY, open));
    let opening = move |target, attempt| async move { open(target, attempt).map(stream::iter) };
    let stream = || options!(failover(first).retry_stream_on(TokioTimer, POLICY, opening));
    let plain = |item: Result<Item, _>| show(item.map(Restartable::Item));

    let once: Vec<_> = stream().into_stream().map(plain).collect().await;
    assert_eq!(once, blocking().into_iter().map(plain).collect::<Vec<_>>());
    let restarted = stream()
        .restartable()
        .into_stream()
        .map(show)
        .collect::<Vec<_>>();
    let restarted = tokio::spawn(restarted).await.unwrap();
    assert_eq!(
        restarted,
        blocking()
            .restartable()
            .into_iter()
            .map(show)
            .collect::<Vec<_>>()
    );
    [once.join(" "), restarted.join(" ")]
}

#[tokio::test(start_paused = true)]
async fn failure_before_the_first_content_is_unseen() {
    let scripts: [Script; 4] = [
        &[],
        &[Ok("start")],
        &[Ok("start"), Err(Busy(30))],
        &[Err(Spent)],
    ];
    for script in scripts {
        assert_eq!(outputs(script).await, [FROM_B; 2], "{script:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn failure_after_it_needs_a_marker() {
    let cases: [(Script, _); 2] = [
        (&[Ok("text")], "stream_incomplete"),
        (&[Ok("text"), Err(Down)], "Down"),
    ];
    for (script, failure) in cases {
        let expected = [
            format!("a:text Committed(a: {failure})"),
            format!("a:text restart(0ns) {FROM_B}"),
        ];
        assert_eq!(outputs(script).await, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn stream_that_will_not_open_or_goes_silent_fails_over() {
    let failover = Failover::new(["a", "b", "c"].map(|name| Target::new(name, ()))).unwrap();
    let stream = failover.retry_stream_on(TokioTimer, POLICY, |target, _| async move {
        match target.name() {
            "a" => Err(Down),
            "b" => Ok(stream::pending().boxed()),
            _ => Ok(stream::iter([Ok(1)]).boxed()),
        }
    });
    let start = tokio::time::Instant::now();
    let items = stream.idle_timeout(secs(3)).into_stream();
    let items: Vec<_> = items
        .map(|it| it.unwrap().target.name().to_owned())
        .collect()
        .await;
    assert_eq!((items, start.elapsed()), (vec!["c".to_owned()], secs(3)));
}

#[test]
fn first_item_ends_a_rest_and_an_error_after_the_end_begins_none() {
    let (failover, clock) = (failover(&[]), ManualClock::new());
    let open = |script: Script| {
        let stream = failover.blocking_retry_stream_on(clock.clone(), POLICY, move |_, _| {
            Ok(script.iter().copied())
        });
        stream
            .complete_when(|it| it.value == "end")
            .into_iter()
            .count()
    };
    let first = failover.targets().next().unwrap();
    open(&[Ok("end"), Err(Spent)]);
    assert!(!first.is_resting());
    open(&[Err(Spent)]);
    assert!(first.is_resting());
    clock.advance(secs(30));
    let probe = failover.blocking_retry_stream_on(clock, POLICY, |_, _| Ok(WHOLE.iter().copied()));
    let mut probe = probe.into_iter();
    assert!(probe.next().unwrap().is_ok() && !first.is_resting());
}
