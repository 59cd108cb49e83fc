//! The async loop form.

use core::fmt;
use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use crate::driver::Driver;
use crate::nap::Nap;
use crate::options::stack::Stack;
use crate::options::*;
use crate::run::Failure;
use crate::{Attempt, Policy, Timer};

/// The loop form: the caller makes each attempt, so it can borrow `&mut` state.
///
/// The call, and so its deadline, begins when the retrier is made.
/// For `O`, `M` and `W`, see [`options`](crate::options).
#[must_use]
pub struct Retrier<T, E, O = &'static Policy, M = Plain, W = ()> {
    driver: Driver<T, O, M, W>,
    error: PhantomData<fn(E)>,
}

impl<T: Timer + Default, E, P: AsRef<Policy>> Retrier<T, E, P> {
    /// Begins a call under `policy`.
    pub fn new(policy: P) -> Self {
        Self::on(T::default(), policy)
    }
}

impl<T: Timer, E, P: AsRef<Policy>> Retrier<T, E, P> {
    /// Begins a call under `policy`, on any [`Timer`].
    pub fn on(timer: T, policy: P) -> Self {
        Self::begin(Driver::new(timer, policy))
    }
}

impl<T: Timer, E, O: Stack<E>, M, W> Retrier<T, E, O, M, W> {
    shared_options!(Retrier<T, E>);
    advisory_timeouts!(Retrier<T, E>);

    /// Ends a wait when `signal` completes. The error becomes [`Stopped`](crate::Stopped).
    ///
    /// The signal outlives each wait, so it is boxed;
    /// [`cancel_on_pinned`](Self::cancel_on_pinned) does not allocate.
    #[cfg(feature = "alloc")]
    pub fn cancel_on<F: IntoFuture>(
        self,
        signal: F,
    ) -> Retrier<T, E, O, Detailed<E>, Cancel<W, Pin<alloc::boxed::Box<F::IntoFuture>>>> {
        self.cancel_on_pinned(alloc::boxed::Box::pin(signal.into_future()))
    }

    /// Ends a wait when `signal` completes, for a signal that is `Unpin`, such as `pin!(..)`.
    /// The error becomes [`Stopped`](crate::Stopped).
    pub fn cancel_on_pinned<F: Future + Unpin>(
        self,
        signal: F,
    ) -> Retrier<T, E, O, Detailed<E>, Cancel<W, F>> {
        self.map(|o, _, w| (o, Detailed::new(), Cancel::new(w, signal)))
    }

    /// Waits on another timer, such as a test's `ManualClock`.
    pub fn timer<T2: Timer>(self, timer: T2) -> Retrier<T2, E, O, M, W> {
        Retrier::begin(self.driver.with_timer(timer))
    }

    /// The number and the remaining time of the attempt to make now.
    #[must_use]
    pub fn attempt(&self) -> Attempt {
        self.driver.run.attempt(&self.driver.timer)
    }

    fn map<O2: Stack<E>, M2, W2>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> Retrier<T, E, O2, M2, W2> {
        Retrier::begin(self.driver.map(change))
    }

    fn begin(mut driver: Driver<T, O, M, W>) -> Self {
        driver.run.restart(&driver.timer);
        let error = PhantomData;
        Self { driver, error }
    }
}

impl<T: Timer, E, O, M, W> Retrier<T, E, O, M, W> {
    /// Takes a failed attempt's error, and either waits until the next may be made or returns it.
    pub fn wait(&mut self, error: E) -> Wait<'_, T, E, O, M, W>
    where
        O: Options<E>,
    {
        Wait::new(&mut self.driver, Some(error))
    }

    /// Waits until the first attempt may be made: needed only with `.throttle`, `.cancel_on` or
    /// `.timeout`, since [`wait`](Self::wait) covers the later ones.
    pub fn ready(&mut self) -> Wait<'_, T, E, O, M, W>
    where
        O: Options<E>,
    {
        Wait::new(&mut self.driver, None)
    }

    /// Reports a success to the budget and the throttle, and begins a new call: the count and
    /// the deadline start again.
    pub fn succeeded(&mut self)
    where
        O: Options<E>,
        M: Output<E>,
    {
        self.driver.run.succeed_and_restart(&self.driver.timer);
    }
}

pin_project! {
    /// The future of [`Retrier::wait`] and [`Retrier::ready`].
    #[must_use = "the retrier decides and waits only when this is awaited"]
    pub struct Wait<'a, T: Timer, E, O, M, W> {
        driver: Borrowed<'a, Driver<T, O, M, W>>,
        error: Option<E>,
        #[pin]
        nap: Nap<T::Sleep>,
    }
}

/// Gives up the caller's place in line if its wait is dropped, since the retrier may live on.
///
/// It holds a function in place of a trait bound: a bound on the future's type would stop
/// the compiler from proving it `Send` around a closure and a boxed error.
struct Borrowed<'a, D> {
    driver: &'a mut D,
    leave: fn(&mut D),
}

impl<D> Drop for Borrowed<'_, D> {
    fn drop(&mut self) {
        (self.leave)(self.driver);
    }
}

impl<'a, T: Timer, E, O: Stack<E>, M, W> Wait<'a, T, E, O, M, W> {
    fn new(driver: &'a mut Driver<T, O, M, W>, error: Option<E>) -> Self {
        let leave = |driver: &mut Driver<T, O, M, W>| driver.run.options.leave();
        Self {
            driver: Borrowed { driver, leave },
            error,
            nap: Nap::Over,
        }
    }
}

impl<T, E, O, M, W> Future for Wait<'_, T, E, O, M, W>
where
    T: Timer,
    O: Options<E>,
    M: Output<E>,
    W: Watch<T::Sleep> + Unpin,
{
    type Output = Result<(), M::Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        let mut driver = Pin::new(&mut *this.driver.driver).parts();
        if let Some(error) = this.error.take() {
            let failure = Failure::error(error).cancelled_if(driver.is_cancelled(cx));
            let retry = driver.run.failed(failure, driver.timer)?;
            this.nap.set(Nap::new(driver.timer, retry.delay()));
        }
        ready!(driver.poll_turn(this.nap, cx))?;
        driver.run.options.attempt_begins(driver.timer);
        Poll::Ready(Ok(()))
    }
}

opaque_debug!(Retrier<T, E, O, M, W>);

impl<T: Timer, E, O, M, W> fmt::Debug for Wait<'_, T, E, O, M, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wait").finish_non_exhaustive()
    }
}
