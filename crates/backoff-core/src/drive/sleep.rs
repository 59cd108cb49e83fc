use core::future::poll_fn;
use core::pin::pin;
use core::task::Poll;
use core::time::Duration;

use crate::failure::Stop;
use crate::time::{Pause, Timer};

/// Waits on `timer`, unless `signal` completes first: then it returns [`Stop::Cancelled`].
pub async fn sleep_on(
    mut timer: impl Timer,
    wait: Duration,
    signal: impl IntoFuture,
) -> Result<(), Stop> {
    let mut signal = pin!(signal.into_future());
    let mut pause = pin!(Pause::new(&mut timer, wait));
    poll_fn(|cx| match signal.as_mut().poll(cx) {
        Poll::Ready(_) => Poll::Ready(Err(Stop::Cancelled)),
        Poll::Pending => pause.as_mut().poll(cx).map(Ok),
    })
    .await
}
