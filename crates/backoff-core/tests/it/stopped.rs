//! What a caller makes of a `Stopped`.

use std::future::pending;
use std::io::{self, ErrorKind};
use std::time::Duration;

use backoff_core::stream::retry_stream_on;
use backoff_core::{
    Classify, ManualClock, Policy, Stop, Stopped, blocking, classify_error, retry_on,
};
use futures::{StreamExt, stream};

const SECOND: Duration = Duration::from_secs(1);

/// How a call ends whose first attempt is refused, and whose second is refused too or hangs.
fn stopped(hangs: bool, timeout: u32, signal: u32) -> Stopped<io::Error> {
    let clock = ManualClock::new();
    let call = retry_on(
        clock.clone(),
        Policy::DEFAULT.max_attempts(2),
        async |attempt| {
            if hangs && attempt.number() == 2 {
                pending::<()>().await;
            }
            Err::<(), _>(io::Error::from(ErrorKind::ConnectionRefused))
        },
    );
    let call = call.attempt_timeout(5 * SECOND).timeout(timeout * SECOND);
    let call = call.cancel_on(clock.sleep(signal * SECOND / 10));
    clock.block_on(call).unwrap_err()
}

#[derive(Debug, PartialEq)]
enum Own {
    Io(ErrorKind),
    Stop(Stop),
}

impl From<Stop> for Own {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

#[test]
fn it_becomes_the_callers_error_but_never_an_earlier_attempts() {
    let refused = ErrorKind::ConnectionRefused;
    for (hangs, timeout, signal, fresh, own, kind) in [
        (false, 99, 999, true, Own::Io(refused), refused),
        (
            true,
            99,
            999,
            false,
            Own::Stop(Stop::Exhausted),
            ErrorKind::TimedOut,
        ),
        (
            true,
            2,
            999,
            false,
            Own::Stop(Stop::Deadline),
            ErrorKind::TimedOut,
        ),
        (
            false,
            99,
            1,
            true,
            Own::Stop(Stop::Cancelled),
            ErrorKind::Other,
        ),
    ] {
        let stopped = || stopped(hangs, timeout, signal);
        assert_eq!(stopped().is_fresh(), fresh);
        assert_eq!(stopped().map(|error| Own::Io(error.kind())).flatten(), own);
        let error = io::Error::from(stopped());
        assert_eq!((error.kind(), error.classify().reason()), (kind, None));
        assert_eq!(error.to_string(), stopped().to_string());
    }
}

#[test]
fn io_error_of_a_cut_or_of_another_error_has_a_fitting_kind() {
    for (items, kind) in [
        (vec![], ErrorKind::UnexpectedEof),
        (vec![Err("no")], ErrorKind::Other),
    ] {
        let clock = ManualClock::new();
        let open = async |_| Ok(stream::iter(items.clone()));
        let items = retry_stream_on(clock.clone(), Policy::DEFAULT, open).any_error();
        let mut items = Box::pin(items.complete_when(|()| true).into_stream());
        let stopped = clock.block_on(items.next()).unwrap().unwrap_err();
        assert_eq!(io::Error::from(stopped).kind(), kind);
    }
}

#[test]
fn its_alternate_form_is_its_errors() {
    let stopped = stopped(false, 99, 999).map(|error| anyhow::Error::new(error).context("syncing"));
    assert!(format!("{stopped}").ends_with(": syncing"));
    assert!(format!("{stopped:#}").ends_with(": syncing: connection refused"));
}

#[test]
fn each_stop_has_a_name_that_holds_none_of_its_data() {
    let (unavailable, refused) = (Stop::Unavailable(SECOND), Stop::Refused("closed"));
    for (stop, name) in [
        (Stop::Permanent, "permanent"),
        (Stop::Exhausted, "exhausted"),
        (Stop::Deadline, "deadline"),
        (Stop::RetryAfterTooLong(SECOND), "retry_after_too_long"),
        (Stop::Budget, "budget"),
        (Stop::Cancelled, "cancelled"),
        (Stop::Committed, "committed"),
        (unavailable, "unavailable"),
        (refused, "refused"),
    ] {
        assert_eq!(stop.as_str(), name);
    }
    let texts = [
        "the server is taken to be down for 1.0s more",
        "refused: closed",
    ];
    assert_eq!([unavailable, refused].map(|stop| stop.to_string()), texts);
}

#[test]
fn unfinished_polling_shows_its_stop_once_and_is_not_retried() {
    let poll = || {
        let refused = |_| Err::<u32, _>(io::Error::from(io::ErrorKind::ConnectionRefused));
        let call = blocking::retry_on(ManualClock::new(), Policy::DEFAULT, refused);
        call.until(|_| true).call().unwrap_err()
    };
    let erased = anyhow::Error::new(poll());
    assert_eq!(format!("{erased:#}").matches("stopped after").count(), 1);
    assert!(erased.root_cause().is::<io::Error>());
    assert_eq!(classify_error(erased.as_ref()).reason(), None);

    let error = io::Error::from(poll());
    assert_eq!(
        (error.kind(), error.classify().reason()),
        (io::ErrorKind::ConnectionRefused, None)
    );
}
