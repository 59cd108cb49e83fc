//! How the suite runs on an async adapter, and the behaviour that only those have.

mod dropped;
mod interrupts;
mod unpolled;

use std::pin::Pin;
use std::time::Duration;

use backoff_conformance::{Fault, Script, Step, secs};
use futures::future::{FutureExt, LocalBoxFuture};
use futures::stream::{self, LocalBoxStream, Stream, StreamExt};

use crate::VirtualTime;
use crate::adapter::{Attempt, Timer};

/// Whether a cancellation drops the running attempt.
pub const INTERRUPTS: bool = true;

pub struct World(VirtualTime);

type Opened<'a> = LocalBoxFuture<'a, Result<LocalBoxStream<'a, Result<u32, Fault>>, Fault>>;

impl World {
    pub fn new() -> Self {
        Self(VirtualTime::new())
    }

    pub fn timer(&self) -> impl Timer + use<> {
        self.0.timer()
    }

    pub fn now(&self) -> Duration {
        self.0.now()
    }

    /// Lets time pass outside any call.
    pub fn pass(&self, seconds: u64) {
        self.run(self.sleep(seconds));
    }

    /// Finishes a call.
    pub fn run<F: Future>(&self, call: F) -> F::Output {
        self.0.block_on(call)
    }

    /// Finishes a retrier's wait.
    pub fn settle<F: Future>(&self, wait: F) -> F::Output {
        self.run(wait)
    }

    /// A signal that fires this many seconds from now. Like most, it must not be polled again.
    pub fn signal(&self, seconds: u64) -> LocalBoxFuture<'_, ()> {
        self.sleep(seconds)
    }

    pub fn operation<'a>(
        &'a self,
        script: &'a Script,
    ) -> impl FnMut(Attempt) -> LocalBoxFuture<'a, Result<u32, Fault>> {
        |attempt| self.attempt(script, attempt)
    }

    /// Opens the script's next stream, and drops the items before `skip`.
    pub fn open<'a>(
        &'a self,
        script: &'a Script<Vec<Step>>,
        attempt: Attempt,
        skip: u32,
    ) -> Opened<'a> {
        let opened = self.attempt(script, attempt).map(move |steps| {
            let steps = steps?
                .into_iter()
                .filter(move |(_, item)| !item.is_ok_and(|item| item < skip));
            let connection = script.connection();
            let items = stream::iter(steps).then(move |(seconds, item)| {
                let _open = &connection;
                self.sleep(seconds).map(move |()| item)
            });
            Ok(items.boxed_local())
        });
        opened.boxed_local()
    }

    pub fn items<'a, T>(&'a self, stream: impl Stream<Item = T> + 'a) -> impl Iterator<Item = T> {
        let mut stream: Pin<Box<dyn Stream<Item = T>>> = Box::pin(stream);
        std::iter::from_fn(move || self.run(stream.next()))
    }

    fn attempt<'a, T: Clone>(
        &'a self,
        script: &'a Script<T>,
        attempt: Attempt,
    ) -> LocalBoxFuture<'a, Result<T, Fault>> {
        let (seconds, result) = script.begin(self.now(), attempt);
        let (sleep, connection) = (self.sleep(seconds), script.connection());
        Box::pin(async move {
            sleep.await;
            drop(connection);
            result
        })
    }

    fn sleep(&self, seconds: u64) -> LocalBoxFuture<'static, ()> {
        let sleep = (seconds > 0).then(|| self.0.timer().sleep(secs(seconds)));
        Box::pin(async move {
            if let Some(sleep) = sleep {
                sleep.await;
            }
        })
    }
}

/// The items of a stream's builder, as an iterator.
macro_rules! items {
    ($world:expr, $builder:expr) => {
        $world.items($builder.into_stream())
    };
}
pub(crate) use items;

/// The result of a builder of any type.
macro_rules! finish {
    ($world:expr, $builder:expr) => {
        $world.run($builder)
    };
}
pub(crate) use finish;

/// A timer that waits on `$world`, and has no clock.
macro_rules! clockless {
    ($world:expr) => {{
        let mut timer = $world.timer();
        $crate::adapter::SleepFn::new($crate::adapter::NoClock, move |wait| {
            $crate::adapter::Timer::sleep(&mut timer, wait)
        })
    }};
}
pub(crate) use clockless;
