//! Verdicts of errors, also through wrappers.

use std::error::Error;
use std::fmt;
use std::io::{self, ErrorKind};

use backoff_core::*;

use crate::{NETWORK, hint, secs};

fn stopped<E>(error: impl Fn() -> E) -> Stopped<E> {
    let call = blocking::retry_on(ManualClock::new(), Policy::DEFAULT, |_| {
        Err::<(), _>(error())
    });
    call.any_error().detailed().call().unwrap_err()
}

fn reset() -> io::Error {
    ErrorKind::ConnectionReset.into()
}

#[test]
fn io_errors_classify_by_kind() {
    use ErrorKind::*;
    let table: [(&[ErrorKind], Option<Reason>); 5] = [
        (
            &[
                ConnectionRefused,
                ConnectionReset,
                ConnectionAborted,
                NotConnected,
                BrokenPipe,
                HostUnreachable,
                NetworkUnreachable,
                NetworkDown,
            ],
            Some(Reason::Network),
        ),
        (&[TimedOut, WouldBlock], Some(Reason::Timeout)),
        (&[UnexpectedEof], Some(Reason::StreamIncomplete)),
        (&[Interrupted, ResourceBusy], Some(Reason::Other)),
        (
            &[NotFound, PermissionDenied, InvalidData, InvalidInput, Other],
            None,
        ),
    ];
    for (kinds, reason) in table {
        for kind in kinds {
            assert_eq!(
                io::Error::from(*kind).classify().reason(),
                reason,
                "{kind:?}"
            );
        }
    }
}

#[test]
fn transient_cause_is_found_under_wrappers() {
    assert_eq!(
        io::Error::other(io::Error::other(reset())).classify(),
        NETWORK
    );
    let context = anyhow::Error::new(io::Error::other(reset()))
        .context("a")
        .context("b");
    assert_eq!(classify_error(context.as_ref()), NETWORK);
    let boxed: Box<dyn Error + Send + Sync> = context.into();
    assert_eq!(classify_error(&*boxed), NETWORK);
    assert_eq!(Box::new(io::Error::other(boxed)).classify(), NETWORK);
    assert_eq!(
        classify_error(anyhow::anyhow!("reset").as_ref()),
        Verdict::PERMANENT
    );
}

#[test]
fn attached_verdict_outranks_the_cause_under_it() {
    let limited = anyhow::Error::new(Classified::retry_after(fmt::Error, secs(3))).context("a");
    assert_eq!(classify_error(limited.as_ref()), hint(secs(3)));
    let own = anyhow::Error::new(Classified::from(stopped(reset)));
    assert_eq!(classify_error(own.as_ref()).reason(), None);
    let boxed: Box<dyn Error> = Classified::permanent(reset()).into();
    assert_eq!(classify_error(&*boxed), Verdict::PERMANENT);
    let carried = io::Error::new(ErrorKind::TimedOut, Classified::permanent(fmt::Error));
    assert_eq!(carried.classify(), Verdict::PERMANENT);
}

const SPENT: Verdict = Verdict::retry(Reason::Other).with_repeat(backoff_core::Repeat::Elsewhere);

#[test]
fn stopped_is_not_retried_when_its_type_is_erased() {
    let wrapped = anyhow::Error::new(stopped(reset)).context("outer");
    assert_eq!(classify_error(wrapped.as_ref()), SPENT);
    assert_eq!(wrapped.root_cause().to_string(), "connection reset");
    let erased = anyhow::Error::new(stopped(|| anyhow::Error::new(reset())).erased());
    assert_eq!(classify_error(erased.as_ref()), SPENT);
}

#[test]
fn chain_that_loops_is_permanent() {
    #[derive(Debug)]
    struct Loop;
    impl fmt::Display for Loop {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("loop")
        }
    }
    impl Error for Loop {
        fn source(&self) -> Option<&(dyn Error + 'static)> {
            Some(&Loop)
        }
    }
    assert_eq!(classify_error(&Loop), Verdict::PERMANENT);
}

#[test]
fn classified_keeps_its_cause_reachable() {
    let error = Classified::transient(reset());
    assert_eq!(error.classify(), Verdict::retry(Reason::Other));
    assert_eq!(error.to_string(), "connection reset");
    assert!(error.source().unwrap().is::<io::Error>());
    assert!(format!("{error:?}").contains("Retry(Other)"));
    assert_eq!(error.get_ref().kind(), ErrorKind::ConnectionReset);
    assert_eq!(error.into_inner().kind(), ErrorKind::ConnectionReset);
}

#[test]
#[expect(deprecated, reason = "older error reporters still follow `cause`")]
fn reporter_that_follows_cause_prints_the_verdict() {
    let error = Classified::retry_after(reset(), secs(1));
    let causes = std::iter::successors(error.cause(), |link| (*link).cause());
    let texts: Vec<String> = causes.map(ToString::to_string).collect();
    assert_eq!(texts, ["a classified error", "rate_limited"]);
}

#[test]
fn stopped_says_what_happened() {
    let text = "stopped after 3 attempts: no attempts are left (other): connection reset";
    assert_eq!(stopped(reset).to_string(), text);
    assert_eq!(stopped(|| 1).map(|n| n + 1).into_error(), Some(2));
    let once = blocking::retry_on(ManualClock::new(), Policy::DEFAULT, |_| {
        Err::<(), _>(Classified::permanent("bad"))
    });
    let text = "stopped after 1 attempt: the failure is not retryable: bad";
    assert_eq!(once.detailed().call().unwrap_err().to_string(), text);
}

#[test]
fn only_a_temporary_lookup_failure_is_retried() {
    let lookup = |detail: &str| format!("failed to lookup address information: {detail}");
    for detail in [
        "Temporary failure in name resolution",
        "Try again",
        "Name could not be resolved at this time",
    ] {
        assert_eq!(io::Error::other(lookup(detail)).classify(), NETWORK);
    }
    for text in [lookup("Name or service not known"), "Try again".into()] {
        assert_eq!(io::Error::other(text).classify(), Verdict::PERMANENT);
    }
    let overruled = Classified::permanent(io::Error::other(lookup("Try again")));
    assert_eq!(io::Error::other(overruled).classify(), Verdict::PERMANENT);
}

#[test]
#[cfg(all(unix, feature = "std"))]
fn passing_errors_of_the_system_that_have_no_kind_are_retried() {
    use libc::*;
    let verdict = |code: i32| io::Error::from_raw_os_error(code).classify();
    for code in [ENOBUFS, EMFILE, ENFILE] {
        assert_eq!(
            verdict(code),
            NETWORK.with_fault(backoff_core::Fault::Local),
            "{code}"
        );
    }
    for code in [EHOSTDOWN, ENETRESET] {
        assert_eq!(verdict(code), NETWORK, "{code}");
    }
    for code in [EBADF, EACCES, ENOENT, ENOSPC, EIO] {
        assert_eq!(verdict(code), Verdict::PERMANENT, "{code}");
    }
}

#[test]
fn a_known_type_decides_unless_a_link_further_out_does() {
    let known = |link: &(dyn Error + 'static)| link.is::<fmt::Error>().then_some(NETWORK);
    let wrapped = io::Error::other(fmt::Error);
    assert_eq!(classify_error_with(&wrapped, known), NETWORK);
    let overruled = Classified::permanent(wrapped);
    assert_eq!(classify_error_with(&overruled, known), Verdict::PERMANENT);
}
