use core::future::pending;
use core::time::Duration;

use backoff_core::hal::AsyncDelay;
use backoff_embassy::{
    Clock, EmbassyTimer, FastRng, NoClock, Policy, Reason, Retrier, Schedule, Stop, Timer, retry,
};
use backoff_firmware::{SEED, board, cases};
use cortex_m_semihosting::hprintln;
use embassy_executor::Spawner;

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    board::start_millisecond_timer().enable_interrupt();

    for (policy, waits) in cases() {
        closure_form(EmbassyTimer, policy, waits).await;
        closure_form(
            AsyncDelay::new(embassy_time::Delay).timer(NoClock),
            policy,
            waits,
        )
        .await;
        loop_form(policy, waits).await;
        hprintln!(
            "embassy: three forms each made the host's waits, {:?}",
            waits
        );
    }
    a_hung_attempt_times_out().await;
    a_huge_wait_lasts_until_cancelled().await;
    hprintln!("embassy: a hung attempt timed out, and a wait of centuries was cancelled");

    board::pass()
}

async fn closure_form(timer: impl Timer, policy: &Policy, waits: &[Duration]) {
    let (start, mut due) = (EmbassyTimer.now(), waits.iter());
    let joined = retry(policy, |attempt| join(attempt.number(), waits.len()))
        .rng(FastRng::with_seed(SEED))
        .timer(timer)
        .on_retry(|_, retry| assert_eq!(Some(&retry.delay()), due.next(), "not the host's wait"))
        .await;
    assert_eq!((joined, due.len()), (Ok(()), 0));
    assert_took(start, waits);
}

async fn loop_form(policy: &Policy, waits: &[Duration]) {
    let (start, mut due) = (EmbassyTimer.now(), waits.iter());
    let mut retrier = Retrier::new(policy)
        .rng(FastRng::with_seed(SEED))
        .on_retry(|_, retry| assert_eq!(Some(&retry.delay()), due.next(), "not the host's wait"));
    while let Err(error) = join(retrier.attempt().number(), waits.len()).await {
        assert_eq!(retrier.wait(error).await, Ok(()));
    }
    assert_eq!(due.len(), 0);
    assert_took(start, waits);
}

async fn a_hung_attempt_times_out() {
    let (start, limit) = (EmbassyTimer.now(), Duration::from_millis(50));
    let policy = Schedule::constant(Duration::ZERO).max_attempts(2);
    let stopped = retry(policy, |_| pending::<Result<(), Reason>>())
        .rng(FastRng::with_seed(SEED))
        .attempt_timeout(limit)
        .await
        .unwrap_err();
    assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Exhausted, 2));
    assert_took(start, &[limit, limit]);
}

async fn a_huge_wait_lasts_until_cancelled() {
    for wait in [Duration::from_secs(500 * 365 * 86_400), Duration::MAX] {
        let stopped = retry(Schedule::constant(wait).forever(), |_| join(1, 1))
            .rng(FastRng::with_seed(SEED))
            .cancel_on(embassy_time::Timer::after_millis(50))
            .await
            .unwrap_err();
        assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Cancelled, 1));
    }
}

/// A network that refuses the first `refusals` attempts.
async fn join(attempt: u32, refusals: usize) -> Result<(), Reason> {
    if attempt as usize > refusals {
        Ok(())
    } else {
        Err(Reason::Network)
    }
}

/// QEMU counts time in instructions here, so the upper bound does not depend on the host's speed.
fn assert_took(start: Duration, waits: &[Duration]) {
    let took = EmbassyTimer.now() - start;
    let least: Duration = waits.iter().sum();
    let slack = Duration::from_millis(10) * waits.len() as u32;
    assert!(
        (least..least + slack).contains(&took),
        "took {took:?} for waits of {least:?}"
    );
}

#[panic_handler]
fn fail(panic: &core::panic::PanicInfo<'_>) -> ! {
    board::fail(panic)
}
