//! Whether a request got past its first server, which reqwest's errors do not say.
//!
//! An error after a redirect names the first URL, so a refused connection looks as if nothing had
//! been sent. But reqwest must keep a body until it has sent it, and keeps one that it can copy until
//! a redirect turns the request into a GET. So the body tells, by being dropped early.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Weak};

use backoff_http::Redirected;
use bytes::Bytes;
use http_body_util::BodyExt;
use reqwest::{Body, Request, Response, ResponseBuilderExt, Url};

/// Follows one sending of a request, for a client of your own around `backoff-http`.
#[must_use]
pub struct Redirects {
    url: Url,
    /// Alive while the body is. `None` if the request's method makes it safe to repeat.
    body: Option<Weak<()>>,
    /// Whether nothing but a redirect drops the body early. Otherwise sending it does too.
    is_exact: bool,
    was_dropped: bool,
}

struct Watched {
    body: Body,
    _alive: Arc<()>,
}

impl AsRef<[u8]> for Watched {
    fn as_ref(&self) -> &[u8] {
        self.body.as_bytes().unwrap_or_default()
    }
}

impl Redirects {
    /// Begins to follow `request`, whose body keeps its bytes and its kind. `is_direct` says that it
    /// goes straight to a `Client`, with no layer that could go on working after the reply.
    pub fn of(request: &mut Request, is_direct: bool) -> Self {
        let mut url = request.url().clone();
        url.set_fragment(None);
        let bytes = request.body().and_then(Body::as_bytes);
        Self {
            url,
            is_exact: is_direct && bytes.is_some_and(|it| !it.is_empty()),
            body: (!request.method().is_idempotent()).then(|| watch(request.body_mut())),
            was_dropped: false,
        }
    }

    /// Awaits the response, and gives it as `backoff-http` judges it. Unlike reqwest's own
    /// conversion, that keeps its URL, and says if it was reached by a redirect.
    ///
    /// # Errors
    /// That of `sent`.
    pub async fn follow<E>(
        &mut self,
        sent: impl Future<Output = Result<Response, E>>,
    ) -> Result<http::Response<Body>, E> {
        let mut sent = pin!(sent);
        let response = poll_fn(|cx| {
            let polled = sent.as_mut().poll(cx);
            let is_dropped = (self.body.as_ref()).is_some_and(|it| it.strong_count() == 0);
            self.was_dropped |= polled.is_pending() && is_dropped;
            polled
        });
        let response = response.await?;
        // A redirect can lead back to the same URL.
        let is_redirected = *response.url() != self.url || (self.is_exact && self.was_dropped);
        // The URL survives the round trip only as an extension, which only a builder can make.
        let mut carrier = http::Response::builder().url(response.url().clone());
        let notes = carrier.extensions_mut().map(std::mem::take);
        let mut response = http::Response::from(response);
        response.extensions_mut().extend(notes.unwrap_or_default());
        if is_redirected {
            response.extensions_mut().insert(Redirected);
        }
        Ok(response)
    }

    /// Whether an error may have come after a redirect, so that it proves nothing of the request.
    #[must_use]
    pub const fn may_have_happened(&self) -> bool {
        self.was_dropped
    }
}

fn watch(slot: &mut Option<Body>) -> Weak<()> {
    let (body, alive) = (slot.take().unwrap_or_default(), Arc::new(()));
    let weak = Arc::downgrade(&alive);
    *slot = Some(match body.as_bytes() {
        Some(_) => Bytes::from_owner(Watched {
            body,
            _alive: alive,
        })
        .into(),
        None => Body::wrap(body.map_err(move |error| {
            let _alive = &alive;
            error
        })),
    });
    weak
}

/// The URL may hold credentials.
impl std::fmt::Debug for Redirects {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Redirects").finish_non_exhaustive()
    }
}
