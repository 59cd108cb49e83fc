//! Verdicts for errors whose type is erased, found along the source chain.

use core::error::Error;
use core::fmt;

use super::{Reason, Verdict};

/// A chain is followed this far, so that one that loops cannot hang.
const MAX_LINKS: usize = 256;

/// Classifies an error by its source chain, for `anyhow::Error` and `Box<dyn Error>`.
///
/// The outermost link with a verdict decides: a [`Classified`](crate::Classified), a
/// [`Stopped`](crate::Stopped), an [`Unfinished`](crate::Unfinished) or, with `std`, a transient
/// `io::Error`. With none in the first 256 links, the failure is permanent. Your own
/// [`Classify`](crate::Classify) cannot be seen once the type is erased, so wrap such an error with
/// `Classified::from` first.
///
/// ```
/// use backoff_core::{Classified, Reason, classify_error};
///
/// let error = anyhow::Error::new(Classified::transient(core::fmt::Error)).context("syncing");
/// assert_eq!(classify_error(error.as_ref()).reason(), Some(Reason::Other));
/// ```
pub fn classify_error(error: &(dyn Error + 'static)) -> Verdict {
    classify_error_with(error, |_| None)
}

/// As [`classify_error`], with verdicts for the error types that you know. `known` is asked first
/// about each link, and answers `None` for the rest.
///
/// ```
/// use backoff_core::{Reason, Verdict, classify_error_with};
/// use std::sync::mpsc::RecvTimeoutError;
///
/// let error = anyhow::Error::new(RecvTimeoutError::Timeout).context("syncing");
/// let verdict = classify_error_with(error.as_ref(), |link| {
///     link.is::<RecvTimeoutError>().then_some(Verdict::retry(Reason::Timeout))
/// });
/// assert_eq!(verdict.reason(), Some(Reason::Timeout));
/// ```
pub fn classify_error_with(
    error: &(dyn Error + 'static),
    mut known: impl FnMut(&(dyn Error + 'static)) -> Option<Verdict>,
) -> Verdict {
    error_chain(error)
        .find_map(|link| known(link).or_else(|| own_verdict(link)))
        .unwrap_or(Verdict::PERMANENT)
}

/// An error and then its sources, the outermost first, up to 256 in all.
pub fn error_chain<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    core::iter::successors(Some(error), |link| next_link(*link)).take(MAX_LINKS)
}

fn next_link<'a>(link: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    // An `io::Error`'s `source` skips the error that it wraps.
    #[cfg(feature = "std")]
    if let Some(error) = link.downcast_ref::<std::io::Error>() {
        return error.get_ref().map(|inner| inner as _);
    }
    link.source()
}

fn own_verdict(link: &(dyn Error + 'static)) -> Option<Verdict> {
    #[cfg(feature = "std")]
    if let Some(error) = link.downcast_ref::<std::io::Error>() {
        // A verdict that was attached on purpose outranks the kind that carries it.
        let attached = error.get_ref().and_then(|inner| Tag::find(inner));
        return attached.or_else(|| super::io::verdict(error));
    }
    Tag::find(link)
}

/// Broken and refused connections are `Network`, and so are a temporary DNS failure, a host that is
/// down and a lack of buffers or descriptors, which is a local fault. `TimedOut` and `WouldBlock` are `Timeout`;
/// `UnexpectedEof` is `StreamIncomplete`; `Interrupted` and `ResourceBusy` are `Other`.
/// For any other kind the wrapped error decides, as in [`classify_error`].
#[cfg(feature = "std")]
impl super::Classify for std::io::Error {
    fn classify(&self) -> Verdict {
        classify_error(self)
    }
}

/// Shows a generic wrapper's verdict through `dyn Error`.
///
/// `Classified<E>` cannot be downcast without knowing `E`, and `Error::provide` is unstable. So
/// the wrappers return a `Tag` from the deprecated `Error::cause`, which leaves `source` free for
/// the real chain. `cause` hides `'static`; the tag's own `source` restores it for the downcast.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Tag(Tagged);

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Tagged(Verdict);

impl Tag {
    pub(crate) const fn new(verdict: Verdict) -> Self {
        Self(Tagged(verdict))
    }

    #[inline]
    pub(crate) const fn verdict(&self) -> Verdict {
        self.0.0
    }

    fn find(link: &dyn Error) -> Option<Verdict> {
        #[expect(deprecated, reason = "see the type's docs")]
        let tagged: &Tagged = link.cause()?.source()?.downcast_ref()?;
        Some(tagged.0)
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.verdict().fmt(f)
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a classified error")
    }
}

impl fmt::Display for Tagged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.reason().map_or("permanent", Reason::as_str))
    }
}

impl Error for Tag {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.0)
    }
}

impl Error for Tagged {}
