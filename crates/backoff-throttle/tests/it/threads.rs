//! Async and blocking callers on real threads and real time.

use std::sync::{Arc, Mutex, mpsc};
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use backoff_core::blocking::{self, Sleeper};
use backoff_core::{Clock, SleepFn, StdClock, Verdict, retry_on};
use backoff_throttle::Throttle;
use futures::channel::oneshot;
use futures::executor::block_on;

use crate::scene::{ONCE, Scene, Task, ms, secs};

struct Parker;

impl Clock for Parker {
    fn now(&self) -> Duration {
        StdClock.now()
    }
}

impl Sleeper for Parker {
    fn sleep(&mut self, wait: Duration) {
        thread::sleep(wait);
    }

    /// The line's look-in is ignored, so that a lost wake-up hangs instead of only being late.
    fn park(&mut self, wait: Duration) -> Duration {
        if wait < secs(1) {
            thread::park_timeout(wait);
        } else {
            thread::park();
        }
        Duration::ZERO
    }

    fn waker(&self) -> Waker {
        Arc::new(Unpark(thread::current())).into()
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// An async sleep that, like [`Parker`], never ends for a look-in.
async fn sleep(wait: Duration) {
    let (done, ended) = oneshot::channel::<()>();
    if wait < secs(1) {
        thread::spawn(move || {
            thread::sleep(wait);
            drop(done);
        });
    }
    _ = ended.await;
}

#[test]
fn async_and_blocking_callers_share_one_line() {
    static THROTTLE: Throttle = Throttle::new();
    // A hold that ended 2 s ago leaves a pace of 64 a second, rising.
    let start = StdClock.now();
    THROTTLE.hold_until(start - secs(2));
    let (passed, passes) = mpsc::channel();
    for caller in 0..8 {
        let passed = passed.clone();
        let attempt = move || passed.send(StdClock.now()).or(Err(Verdict::PERMANENT));
        thread::spawn(move || {
            for _ in 0..10 {
                if caller % 2 == 0 {
                    let call = blocking::retry_on(Parker, ONCE, |_| attempt());
                    call.throttle(&THROTTLE).call().unwrap();
                } else {
                    let call = retry_on(SleepFn::new(StdClock, sleep), ONCE, async |_| attempt());
                    block_on(call.throttle(&THROTTLE)).unwrap();
                }
            }
        });
    }
    drop(passed);
    let times = (0..80).map(|_| passes.recv_timeout(secs(10)).expect("the queue is stuck"));
    // The pace stays under 128 a second for the first 500 ms, which is too slow for all 80.
    assert!(times.max().unwrap() >= start + ms(500));
}

#[test]
fn a_waker_may_use_the_throttle_when_it_is_woken_or_dropped() {
    struct Reentrant(Arc<Scene>, Arc<Mutex<Vec<&'static str>>>);

    impl Wake for Reentrant {
        fn wake(self: Arc<Self>) {
            self.0.throttle.hold_until(secs(1));
            self.1.lock().unwrap().push("woken");
        }
    }

    impl Drop for Reentrant {
        fn drop(&mut self) {
            self.0.throttle.hold_until(secs(1));
            self.1.lock().unwrap().push("dropped");
        }
    }

    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        // An endless hold sets no timers, so the queue has the only copy of each waker.
        let (scene, log) = (Arc::new(Scene::held_until(Duration::MAX)), Arc::default());
        let mut calls = [(); 2].map(|()| Box::pin(scene.call(ONCE)));
        for index in [0, 1, 1] {
            let waker = Arc::new(Reentrant(Arc::clone(&scene), Arc::clone(&log))).into();
            let mut context = std::task::Context::from_waker(&waker);
            assert!(calls[index].as_mut().poll(&mut context).is_pending());
        }
        drop(calls);
        done.send(log).unwrap();
    });
    let log = finished.recv_timeout(secs(10)).expect("it deadlocked");
    assert_eq!(
        *log.lock().unwrap(),
        ["dropped", "woken", "dropped", "dropped"]
    );
}

#[test]
fn a_waker_that_panics_does_not_bring_down_the_caller_ahead() {
    struct Panics;

    impl Wake for Panics {
        fn wake(self: Arc<Self>) {
            panic!("a broken executor");
        }
    }

    let scene = Scene::held_until(secs(1));
    let head = Task::waiting(scene.call(ONCE));
    let (mut next, waker) = (Box::pin(scene.call(ONCE)), Waker::from(Arc::new(Panics)));
    let mut context = std::task::Context::from_waker(&waker);
    assert!(next.as_mut().poll(&mut context).is_pending());
    drop(head);
    assert_eq!(scene.clock.block_on(next).unwrap(), secs(1));
}
