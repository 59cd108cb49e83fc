//! The error of a call that fails over.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use backoff_core::{Classify, Verdict};

use crate::blame::Blame;
use crate::target::TargetGates;

/// The last failure of each target that a call has tried, the latest first.
///
/// It is what hooks see, and what the call's [`Stopped`](backoff_core::Stopped) holds. It displays
/// as `backup: status 503; primary: timeout`.
#[derive(Debug)]
pub struct Failures<E> {
    /// Never empty.
    each: Vec<TargetFailure<E>>,
}

/// How an attempt at one target failed.
#[derive(Debug)]
pub struct TargetFailure<E> {
    place: usize,
    name: Arc<str>,
    verdict: Verdict,
    /// `verdict`, as the blame has left it.
    blamed: Verdict,
    error: Option<E>,
}

impl<E> Failures<E> {
    /// One attempt's failure.
    pub(crate) fn at(
        target: &TargetGates,
        error: Option<E>,
        verdict: Verdict,
        blame: Blame,
    ) -> Self {
        let each = vec![TargetFailure {
            place: target.place,
            name: target.name.clone(),
            verdict,
            blamed: blame.verdict(verdict),
            error,
        }];
        Self { each }
    }

    /// Adds the earlier failures of other targets.
    pub(crate) fn after(mut self, earlier: Option<Self>) -> Self {
        let (place, earlier) = (
            self.latest().place,
            earlier.into_iter().flat_map(|it| it.each),
        );
        self.each.extend(earlier.filter(|it| it.place != place));
        self
    }

    /// The latest failure.
    #[must_use]
    pub fn latest(&self) -> &TargetFailure<E> {
        &self.each[0]
    }

    /// Each target's last failure, the latest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &TargetFailure<E>> {
        self.each.iter()
    }

    /// Takes the errors, each with its target's name, the latest first. Timeouts and cut streams
    /// have none.
    pub fn into_errors(self) -> impl Iterator<Item = (Arc<str>, E)> {
        (self.each.into_iter()).filter_map(|failure| Some((failure.name, failure.error?)))
    }
}

impl<E> TargetFailure<E> {
    /// The target's name.
    #[must_use]
    pub fn target_name(&self) -> &str {
        &self.name
    }

    /// The attempt's error. There is none if it timed out or its stream was cut short.
    #[must_use]
    pub const fn error(&self) -> Option<&E> {
        self.error.as_ref()
    }

    /// The failure's own verdict, with its hint.
    pub const fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whom it was taken to concern.
    #[must_use]
    pub fn blame(&self) -> Blame {
        self.blamed.into()
    }
}

impl<E> Classify for Failures<E> {
    fn classify(&self) -> Verdict {
        self.latest().blamed
    }
}

impl<E: fmt::Display> fmt::Display for Failures<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.latest().fmt(f)?;
        self.iter().skip(1).try_for_each(|failure| {
            f.write_str("; ")?;
            failure.fmt(f)
        })
    }
}

impl<E: fmt::Display> fmt::Display for TargetFailure<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.name)?;
        match (&self.error, self.verdict.reason()) {
            // The same formatter, since `{:#}` keeps a server's text out of logs.
            (Some(error), _) => error.fmt(f),
            (None, reason) => f.write_str(reason.map_or("failed", |reason| reason.as_str())),
        }
    }
}

impl<E: Error + 'static> Error for Failures<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.latest().error().map(|error| error as _)
    }
}
