//! Sizes, allocations, clock readings and random draws.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use allocation_counter::measure;
use backoff_conformance::{Fault, *};
use backoff_tokio::*;
use futures::{Stream, stream};

/// An attempt's future of `N` words.
struct Attempting<const N: usize>([u64; N]);

impl<const N: usize> Future for Attempting<N> {
    type Output = Result<u64, Fault>;

    fn poll(self: std::pin::Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Self::Output> {
        Poll::Ready(Ok(self.0[0]))
    }
}

/// 96 bytes, or 112 when anything in the build turns on tokio's `rt-multi-thread`.
const SLEEP: usize = size_of::<tokio::time::Sleep>();

#[test]
fn plain_tokio_future_is_at_most_152_bytes_around_a_96_byte_sleep() {
    let words = [1, 2];
    let operation = move |_| Attempting(words);
    assert_eq!(size_of_val(&operation), 16);
    let call = retry(&Policy::DEFAULT, operation);
    let plain = size_of_val(&call);
    assert!(plain - SLEEP <= 152 - 96, "{plain}");
    assert_eq!(size_of_val(&call.any_error().on_retry(|_, _| ())), plain);
}

#[test]
fn large_operation_is_stored_once() {
    let large_future = size_of_val(&retry(&Policy::DEFAULT, |_| Attempting([0; 512])));
    assert!(large_future <= 4096 + 56, "{large_future}");
    let words = [0; 512];
    let large_closure = size_of_val(&retry(&Policy::DEFAULT, move |_| Attempting([words[0]])));
    assert!(large_closure <= 4096 + SLEEP + 40, "{large_closure}");
}

fn spin<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    let mut poll = || {
        future
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
    };
    (0..100)
        .find_map(|_| {
            if let Poll::Ready(output) = poll() {
                Some(output)
            } else {
                None
            }
        })
        .unwrap()
}

/// Panics if it is drawn from.
struct NoDice;

impl rand_core::TryRng for NoDice {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        panic!("a random number was drawn")
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.try_next_u32().map(u64::from)
    }

    fn try_fill_bytes(&mut self, _: &mut [u8]) -> Result<(), Infallible> {
        self.try_next_u32().map(drop)
    }
}

fn no_time() -> Duration {
    panic!("the clock was read")
}

#[test]
fn first_try_success_uses_no_clock_timer_dice_or_heap() {
    let (budget, throttle) = (Budget::new(1, 0.1), Throttle::new());
    let token = backoff_blocking::CancelToken::new();
    let allocations = measure(|| {
        let timer = SleepFn::new(no_time, |_| -> Ready<()> { panic!("the timer was used") });
        let call = retry(&Policy::DEFAULT, async |_| Ok::<_, Fault>(7))
            .timer(timer)
            .rng(NoDice);
        let call = call
            .logged("op")
            .budget(&budget)
            .throttle(&throttle)
            .timeout(None);
        assert_eq!(spin(call.cancel_on(std::future::pending::<()>())), Ok(7));

        let sleeper = SleepFn::new(no_time, |_| panic!("the sleeper was used"));
        let call = backoff_blocking::retry(&Policy::DEFAULT, |_| Ok::<_, Fault>(7))
            .timer(sleeper)
            .rng(NoDice);
        assert_eq!(
            call.budget(&budget)
                .throttle(&throttle)
                .cancel_on(&token)
                .call(),
            Ok(7)
        );
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn wait_with_no_range_draws_no_random_number() {
    let policy = Policy::MODEL_CALL.jitter(Jitter::None);
    let mut backoff = Backoff::new(policy, NoDice, no_time);
    let mut wait = |retries: u32| backoff.next(retries, &Reason::Network).unwrap().delay();
    assert_eq!([wait(0), wait(1)], [0, 1].map(Duration::from_secs));
}

#[test]
fn retries_allocate_nothing_on_tokio_or_on_threads() {
    const QUICK: Policy = Schedule::constant(Duration::from_millis(1))
        .immediate_retries(1)
        .max_attempts(4);
    let third = |attempt: Attempt| {
        if attempt.number() < 4 {
            Err(network(1))
        } else {
            Ok(7)
        }
    };
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_time().start_paused(true).build().unwrap();
    let calls = || {
        assert_eq!(
            runtime.block_on(retry(&QUICK, |attempt| ready(third(attempt)))),
            Ok(7)
        );
        assert_eq!(backoff_blocking::retry(&QUICK, third).call(), Ok(7));
    };
    // The runtime sets itself up on first use.
    calls();
    assert_eq!(measure(calls).count_total, 0);
}

#[test]
fn ten_million_items_take_no_more_memory_than_the_preamble() {
    const COUNT: u32 = 10_000_000;
    let items = || (0..COUNT).map(Ok::<u32, Fault>);
    let allocations = measure(|| {
        let stream = retry_stream(&POLICY, |_| ready(Ok(stream::iter(items()))));
        let mut stream = pin!(stream.preamble(|item| *item < 2).into_stream());
        let (mut context, mut count) = (Context::from_waker(Waker::noop()), 0);
        while let Poll::Ready(Some(Ok(_))) = stream.as_mut().poll_next(&mut context) {
            count += 1;
        }
        assert_eq!(count, COUNT);
    });
    assert_eq!(allocations.count_total, 1);
    let iterated = measure(|| {
        let stream = backoff_blocking::retry_stream(&POLICY, |_| Ok(items()));
        assert_eq!(stream.into_iter().flatten().count(), COUNT as usize);
    });
    assert_eq!(iterated.count_total, 0);
}
