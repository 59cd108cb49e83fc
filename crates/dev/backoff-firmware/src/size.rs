//! What the measured images share: a device that the optimiser cannot see into, and a start.
//!
//! Each `size-*` image retries the same call with the same policy. They are ordinary programs
//! on the host, so that the whole workspace builds there.

use core::hint::black_box;
use core::time::Duration;

use backoff_core::{Backoff, Classify, FastRng, NoClock, Policy, Reason, Schedule, Verdict};

/// The first wait.
pub const BASE: Duration = Duration::from_millis(500);
/// The longest wait.
pub const CAP: Duration = Duration::from_secs(30);
/// The limit on retries.
pub const RETRIES: u32 = 8;
/// Doubling waits, with the default jitter.
pub const POLICY: Policy = Schedule::exponential(BASE, CAP).max_retries(RETRIES);

/// The device's failure.
#[derive(Debug)]
pub struct Busy;

impl Classify for Busy {
    fn classify(&self) -> Verdict {
        Verdict::retry(Reason::Other)
    }
}

/// The call that is retried.
pub fn read() -> Result<(), Busy> {
    black_box(Ok(()))
}

/// A seed that is known only at run time.
pub fn seed() -> u64 {
    black_box(0)
}

/// Uses all of a wait, so that none of its arithmetic is dropped.
pub fn sleep(wait: Duration) {
    black_box(wait);
}

/// Retries [`read`] in a loop around `Backoff::next`.
pub fn read_with(policy: &Policy) -> Result<(), Busy> {
    let mut backoff = Backoff::new(policy, FastRng::with_seed(seed()), NoClock);
    let mut retries = 0;
    while let Err(error) = read() {
        sleep(backoff.next(retries, &error).ok_or(error)?.delay());
        retries += 1;
    }
    Ok(())
}

/// Starts a measured image at `$run`.
#[macro_export]
macro_rules! start {
    ($run:ident) => {
        #[cfg(target_os = "none")]
        #[cortex_m_rt::entry]
        fn main() -> ! {
            loop {
                core::hint::black_box($run().is_ok());
            }
        }

        /// Never inlined, so that its symbol is in an image exactly when something there can panic.
        #[cfg(target_os = "none")]
        #[inline(never)]
        #[panic_handler]
        fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
            loop {
                core::hint::black_box(());
            }
        }

        #[cfg(not(target_os = "none"))]
        fn main() -> Result<(), $crate::size::Busy> {
            $run()
        }
    };
}
