//! The async loop form.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use pin_project_lite::pin_project;

use crate::driver::Driver;
use crate::looped::{Looped, Stage, loop_methods};
use crate::nap::Nap;
use crate::options::stack::Stack;
use crate::options::*;
use crate::run::Failure;
use crate::{AsPolicy, Policy, Timer, nanos};

/// The loop form: the caller makes each attempt, so it can borrow `&mut` state.
///
/// The call, and so its deadline, begins when the retrier is made, or at [`ready`](Self::ready).
/// For `O`, `M` and `W`, see [`options`](crate::options).
#[must_use]
pub struct Retrier<T, E, O = &'static Policy, M = Plain, W = ()>(Looped<T, E, O, M, W>);

impl<T: Timer + Default, E, P: AsPolicy> Retrier<T, E, P> {
    /// Begins a call under `policy`.
    pub fn new(policy: P) -> Self {
        Self::on(T::default(), policy)
    }
}

impl<T: Timer, E, P: AsPolicy> Retrier<T, E, P> {
    /// Begins a call under `policy`, on any [`Timer`].
    pub fn on(timer: T, policy: P) -> Self {
        Self(Looped::begin(Driver::new(timer, policy)))
    }
}

impl<T: Timer, E, O: Stack<E>, M, W> Retrier<T, E, O, M, W> {
    shared_options!(Retrier<T, E>);
    advisory_timeouts!(Retrier<T, E>);
    loop_methods!(T: Timer);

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
}

impl<T: Timer, E, O, M, W> Retrier<T, E, O, M, W> {
    /// Takes a failed attempt's error, and either waits until the next may be made or returns it.
    ///
    /// If the future is dropped midway, as in a `select!`, [`ready`](Self::ready) finishes the wait.
    pub fn wait(&mut self, error: E) -> Wait<'_, T, E, O, M, W>
    where
        O: Options<E>,
    {
        Wait::new(&mut self.0, Start::Failure(error))
    }

    /// Waits until an attempt may be made.
    ///
    /// Call it before a call's first attempt with `.throttle`, `.cancel_on` or `.timeout`, or to
    /// reuse the retrier. Unless a retry is pending, it begins a new call: the count and the
    /// deadline start again. Straight after [`wait`](Self::wait) it does nothing.
    pub fn ready(&mut self) -> Wait<'_, T, E, O, M, W>
    where
        O: Options<E>,
    {
        Wait::new(&mut self.0, Start::Ready)
    }
}

enum Start<E> {
    Failure(E),
    Ready,
}

pin_project! {
    /// The future of [`Retrier::wait`] and [`Retrier::ready`].
    #[must_use = "the retrier decides and waits only when this is awaited"]
    pub struct Wait<'a, T: Timer, E, O, M, W> {
        looped: Borrowed<'a, Looped<T, E, O, M, W>>,
        start: Option<Start<E>>,
        // The stage that the retrier is in once this has given it its turn.
        then: Stage,
        #[pin]
        nap: Nap<T::Sleep>,
    }
}

/// Gives up the caller's place in line if its wait is dropped, since the retrier may live on.
///
/// It holds a function in place of a trait bound: a bound on the future's type would stop
/// the compiler from proving it `Send` around a closure and a boxed error.
struct Borrowed<'a, D> {
    looped: &'a mut D,
    leave: fn(&mut D),
}

impl<D> Drop for Borrowed<'_, D> {
    fn drop(&mut self) {
        (self.leave)(self.looped);
    }
}

impl<'a, T: Timer, E, O: Stack<E>, M, W> Wait<'a, T, E, O, M, W> {
    fn new(looped: &'a mut Looped<T, E, O, M, W>, start: Start<E>) -> Self {
        let leave = |looped: &mut Looped<T, E, O, M, W>| looped.driver.run.options.leave();
        Self {
            looped: Borrowed { looped, leave },
            then: match start {
                Start::Failure(_) => Stage::Waited,
                Start::Ready => Stage::Idle,
            },
            start: Some(start),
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
        let looped = &mut *this.looped.looped;
        match this.start.take() {
            Some(Start::Failure(error)) => {
                looped.stage = Stage::Idle;
                let mut driver = Pin::new(&mut looped.driver).parts();
                let failure = Failure::error(error).cancelled_if(driver.is_cancelled(cx));
                let wait = driver.run.failed(failure, driver.timer)?.delay();
                looped.stage = Stage::Waiting(nanos::add(driver.timer.now(), wait));
                this.nap.set(Nap::new(driver.timer, wait));
            }
            Some(Start::Ready) => match looped.prepare() {
                None => return Poll::Ready(Ok(())),
                Some(Duration::ZERO) => {}
                Some(wait) => this.nap.set(Nap::new(&mut looped.driver.timer, wait)),
            },
            None => {}
        }
        let mut driver = Pin::new(&mut looped.driver).parts();
        let turn = ready!(driver.poll_turn(this.nap, cx));
        driver.run.options.attempt_begins(driver.timer);
        looped.stage = if turn.is_ok() {
            *this.then
        } else {
            Stage::Idle
        };
        Poll::Ready(turn)
    }
}

opaque_debug!(Retrier<T, E, O, M, W>);
opaque_debug!(Wait<'_, T: Timer, E, O, M, W>);
