//! The async loop form.

mod run;

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use pin_project_lite::pin_project;

pub use self::run::Run;
use super::driver::Driver;
use super::looped::{Looped, Next, loop_methods};
use crate::call::{Attempt, CallOption, Failure, Judged, Seal};
#[cfg(feature = "std")]
use crate::options::settings::Settings;
use crate::options::*;
use crate::policy::{AsPolicy, Policy};
use crate::time::{Pause, Timer, nanos};

/// The loop form: the caller makes each attempt, so it can borrow `&mut` state.
///
/// The call, and so its deadline, begins when the retrier is made, or at [`ready`](Self::ready).
/// For `O`, `M` and `W`, see [`options`](crate::options).
#[must_use]
pub struct Retrier<T, E, O = &'static Policy, M = Plain, W = ()> {
    looped: Looped<T, E, O, M, W>,
    owed: Owed<E>,
}

/// What a [`Wait`] has yet to do. The retrier keeps it, so that nothing is lost with the future.
enum Owed<E> {
    Nothing,
    /// A decision on the failure that came at this time.
    Decision(Judged<E>, Duration),
    /// The wait for a retry, until this time.
    Backoff(Duration),
}

impl<T: Timer + Default, E, P: AsPolicy> Retrier<T, E, P> {
    /// Begins a call under `policy`.
    pub fn new(policy: P) -> Self {
        Self::on(T::default(), policy)
    }
}

#[cfg(feature = "std")]
impl<T: Timer + Default, E: core::fmt::Display> Retrier<T, E, Policy> {
    /// Begins a call under [`Settings`]. The error is a [`Stopped`](crate::Stopped).
    pub fn with(
        settings: &Settings,
    ) -> Retrier<T, E, With<Policy, Applied<'static, E>>, Detailed<E>> {
        Self::new(*settings.policy()).options_of(settings)
    }
}

impl<T: Timer, E, P: AsPolicy> Retrier<T, E, P> {
    /// Begins a call under `policy`, on any [`Timer`].
    pub fn on(timer: T, policy: P) -> Self {
        Self::begin(Driver::new(timer, policy))
    }
}

impl<T: Timer, E, O: CallOption<E>, M: Output<E>, W> Retrier<T, E, O, M, W> {
    shared_options!(Retrier<T, E>);
    timeout_options!(Retrier<T, E>, W, core::convert::identity);
    loop_methods!(T: Timer);

    /// Begins a new call, whatever became of the last: the count and the deadline start again, and
    /// a retry that was pending is forgotten. Unlike [`succeeded`](Self::succeeded), it tells the
    /// gates of no success.
    pub fn restart(&mut self) {
        self.owed = Owed::Nothing;
        self.looped.restart();
    }

    fn begin(driver: Driver<T, O, M, W>) -> Self {
        let (looped, owed) = (Looped::begin(driver), Owed::Nothing);
        Self { looped, owed }
    }

    /// Ends a wait, or an attempt in [`run`](Self::run), when `signal` completes. The error becomes [`Stopped`](crate::Stopped).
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

impl<T: Timer, E, O, M: Output<E>, W> Retrier<T, E, O, M, W> {
    /// Takes a failed attempt's error, and either waits until the next may be made or returns it.
    ///
    /// If the future is dropped, polled or not, as in a `select!`, the failure still counts:
    /// [`ready`](Self::ready) finishes the wait, or returns the error.
    pub fn wait(&mut self, error: E) -> Wait<'_, T, E, O, M, W>
    where
        O: Options<E>,
    {
        self.fail(Failure::Error(error));
        Wait::new(self, true)
    }

    /// Waits until an attempt may be made.
    ///
    /// Call it before a call's first attempt with a gate, `.cancel_on` or `.timeout`, or to reuse
    /// the retrier. Unless a retry is pending, it begins a new call: the count and the deadline
    /// start again. Straight after [`wait`](Self::wait) it does nothing, and later it only asks
    /// the gates again: to be sure of a new call, use [`restart`](Self::restart).
    pub fn ready(&mut self) -> Wait<'_, T, E, O, M, W>
    where
        O: Options<E>,
    {
        Wait::new(self, false)
    }

    /// Makes one attempt under the timeouts and the signal, which drop it as they would a closure's.
    ///
    /// It does the work of [`ready`](Self::ready) first, and then that of
    /// [`succeeded`](Self::succeeded) or [`wait`](Self::wait). `None` means that it is time for the
    /// next attempt. An attempt that timed out is retried unless the policy leaves out
    /// [`Reason::Timeout`](crate::Reason). Dropping the future in its attempt ends the call.
    ///
    /// ```
    /// use backoff_core::{ManualClock, Policy, Reason, Retrier, Stopped};
    /// use core::time::Duration;
    /// # struct Connection(u32);
    /// # impl Connection { async fn query(&mut self) -> Result<u32, Reason> {
    /// #     self.0 += 1;
    /// #     if self.0 == 1 { core::future::pending().await } else { Ok(7) }
    /// # } }
    /// # let (clock, mut connection) = (ManualClock::new(), Connection(0));
    ///
    /// let mut retrier = Retrier::on(clock.clone(), &Policy::DEFAULT).attempt_timeout(Duration::from_secs(5));
    /// # clock.block_on(async {
    /// let rows = loop {
    ///     if let Some(rows) = retrier.run(|_| connection.query()).await? {
    ///         break rows;
    ///     }
    /// };
    /// # assert_eq!(rows, 7);
    /// # Ok::<(), Stopped<Reason>>(()) }).unwrap();
    /// ```
    pub fn run<V, F, Fut>(&mut self, attempt: F) -> Run<'_, T, E, O, M, W, F, Fut, V>
    where
        F: FnOnce(Attempt) -> Fut,
        Fut: Future<Output = Result<V, E>>,
        O: Options<E>,
    {
        Run::new(self.ready(), attempt)
    }

    fn fail(&mut self, failure: Failure<E>)
    where
        O: Options<E>,
    {
        let driver = &mut self.looped.driver;
        let mut judged = driver.call().judge(self.looped.flight.take(), failure);
        if let Owed::Decision(earlier, _) = &self.owed {
            judged.skipped = earlier.skipped.saturating_add(1);
        }
        self.owed = Owed::Decision(judged, driver.timer.now());
        self.looped.next = Next::FinishRetry;
    }
}

pin_project! {
    /// The future of [`Retrier::wait`] and [`Retrier::ready`].
    #[must_use = "the retrier waits only when this is awaited"]
    pub struct Wait<'a, T: Timer, E, O, M, W> {
        borrowed: Borrowed<'a, Retrier<T, E, O, M, W>>,
        is_new: bool,
        // Whether `wait` made it, and not `ready`.
        is_retry: bool,
        #[pin]
        pause: Pause<T::Sleep>,
    }
}

/// Gives up the caller's place in a queue if its wait is dropped, since the retrier may live on.
///
/// It holds a function in place of a trait bound: a bound on the future's type would stop
/// the compiler from proving it `Send` around a closure and a boxed error.
struct Borrowed<'a, R> {
    retrier: &'a mut R,
    leave: fn(&mut R),
}

impl<R> Drop for Borrowed<'_, R> {
    fn drop(&mut self) {
        (self.leave)(self.retrier);
    }
}

impl<'a, T: Timer, E, O: CallOption<E>, M: Output<E>, W> Wait<'a, T, E, O, M, W> {
    fn new(retrier: &'a mut Retrier<T, E, O, M, W>, is_retry: bool) -> Self {
        let leave = |retrier: &mut Retrier<T, E, O, M, W>| retrier.looped.driver.call().leave();
        Self {
            borrowed: Borrowed { retrier, leave },
            is_new: true,
            is_retry,
            pause: Pause::Over,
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
        let Retrier { looped, owed } = &mut *this.borrowed.retrier;
        if core::mem::take(this.is_new) {
            if !looped.prepare() {
                return Poll::Ready(Ok(()));
            }
            let mut driver = Pin::new(&mut looped.driver).parts();
            // An earlier wait's timer went with it.
            if let Some(detail) = driver.state.output.detail(Seal) {
                detail.asks_at = None;
            }
            let rest = match core::mem::replace(owed, Owed::Nothing) {
                Owed::Nothing => None,
                Owed::Backoff(until) => Some(nanos::sub(until, driver.timer.now())),
                Owed::Decision(mut judged, at) => {
                    if !*this.is_retry {
                        judged.age = nanos::sub(driver.timer.now(), at);
                    }
                    let wait = driver.decide(judged, cx);
                    Some(wait.inspect_err(|_| looped.next = Next::BeginCall)?)
                }
            };
            if let Some(rest) = rest {
                *owed = Owed::Backoff(nanos::add(driver.timer.now(), rest));
                this.pause.set(Pause::new(driver.timer, rest));
            }
        }
        let mut driver = Pin::new(&mut looped.driver).parts();
        let turn = match driver.call().refuse_hedge() {
            Ok(()) => ready!(driver.poll_turn(this.pause, cx)),
            Err(stop) => Err(stop),
        };
        let turn = turn.map_err(|stop| driver.call().stop(None, stop));
        *owed = Owed::Nothing;
        looped.waited(turn.as_ref().ok().map(|it| it.1), *this.is_retry);
        Poll::Ready(turn.map(drop))
    }
}

opaque_debug!(Retrier<T, E, O, M, W>);
opaque_debug!(Wait<'_, T: Timer, E, O, M, W>);
