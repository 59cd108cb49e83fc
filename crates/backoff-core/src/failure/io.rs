//! Which of the system's errors pass.

use std::io::{Error, ErrorKind};
use std::string::ToString;

use super::{Fault, Reason, Verdict};

// Those to which std gives no kind. The first list has a host that is down and a connection that
// the network dropped, and the second this machine's lack of buffers or descriptors.
#[cfg(unix)]
const CODES: (&[i32], &[i32]) = (
    &[
        libc::EHOSTDOWN,
        libc::ENETRESET,
        #[cfg(target_os = "linux")]
        libc::ENONET,
    ],
    &[libc::ENOBUFS, libc::EMFILE, libc::ENFILE],
);
/// `WSAEHOSTDOWN`, `WSAENETRESET`, `ERROR_NETNAME_DELETED`, `WSATRY_AGAIN`; `WSAENOBUFS`, `WSAEMFILE`.
#[cfg(windows)]
const CODES: (&[i32], &[i32]) = (&[10064, 10052, 64, 11002], &[10055, 10024]);
#[cfg(not(any(unix, windows)))]
const CODES: (&[i32], &[i32]) = (&[], &[]);

/// On Unix, std keeps only the text of a failed lookup.
const FAILED_LOOKUP: &str = "failed to lookup address information: ";

/// How glibc and Apple, musl, and the BSDs word `EAI_AGAIN`. A name that does not exist is not here.
const TEMPORARY: [&str; 3] = ["temporary failure", "try again", "at this time"];

pub(super) fn verdict(error: &Error) -> Option<Verdict> {
    use ErrorKind::*;
    let is_among = |codes: &[i32]| error.raw_os_error().is_some_and(|it| codes.contains(&it));
    Some(Verdict::retry(match error.kind() {
        ConnectionRefused | ConnectionReset | ConnectionAborted | NotConnected | BrokenPipe
        | HostUnreachable | NetworkUnreachable | NetworkDown => Reason::Network,
        // Unix reports a socket's read timeout as `WouldBlock`.
        TimedOut | WouldBlock => Reason::Timeout,
        UnexpectedEof => Reason::StreamIncomplete,
        Interrupted | ResourceBusy => Reason::Other,
        _ if is_among(CODES.0) || is_passing_lookup(error) => Reason::Network,
        _ if is_among(CODES.1) => {
            return Some(Verdict::retry(Reason::Network).with_fault(Fault::Local));
        }
        _ => return None,
    }))
}

fn is_passing_lookup(error: &Error) -> bool {
    // An error with a cause may only be quoting it, and the links further in decide.
    let leaf = error.get_ref().filter(|inner| inner.source().is_none());
    leaf.is_some_and(|leaf| is_temporary_lookup(&leaf.to_string().to_ascii_lowercase()))
}

fn is_temporary_lookup(text: &str) -> bool {
    let detail = text.strip_prefix(FAILED_LOOKUP);
    detail.is_some_and(|detail| TEMPORARY.iter().any(|words| detail.contains(words)))
}
