//! What a `Wakeup` keeps of its listeners.

use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use backoff_core::Wakeup;
use backoff_core::options::WakeSignal;

struct Task;

impl Wake for Task {
    fn wake(self: Arc<Self>) {}
}

#[test]
fn listener_that_is_dropped_lets_go_of_its_task() {
    let (wakeup, task) = (Wakeup::new(), Arc::new(Task));
    let mut listener = wakeup.clone();
    let signal = listener.poll_signal(&mut Context::from_waker(&Waker::from(task.clone())));
    assert!(signal.is_pending());
    assert_eq!(Arc::strong_count(&task), 2);
    drop(listener);
    assert_eq!(Arc::strong_count(&task), 1);
}
