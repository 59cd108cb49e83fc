//! Reading the start of a body, and handing on all of it.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::response::Parts;
use http_body::{Body as HttpBody, Frame, SizeHint};
use http_body_util::BodyExt;
use reqwest::{Body, Response, ResponseBuilderExt};

type Polled = Option<reqwest::Result<Frame<Bytes>>>;

/// A response, taken apart so that its body can be read and put back.
pub(crate) struct ReadAhead {
    head: Parts,
    body: Rewound,
}

/// Gives the bytes that were read, then whatever stopped the reading, then the rest.
struct Rewound {
    read: Vec<u8>,
    /// Trailers or an error.
    last: Polled,
    /// `None` once it has ended.
    rest: Option<Body>,
}

impl ReadAhead {
    pub(crate) fn new(response: Response) -> Self {
        // The URL survives the round trip only as an extension, which only a builder can make.
        let mut carrier = http::Response::builder().url(response.url().clone());
        let (mut head, rest) = http::Response::from(response).into_parts();
        let url = carrier.extensions_mut().map(std::mem::take);
        head.extensions.extend(url.unwrap_or_default());
        let body = Rewound {
            read: Vec::new(),
            last: None,
            rest: Some(rest),
        };
        Self { head, body }
    }

    /// Reads until the body ends or passes `limit`. Dropping the future loses nothing.
    pub(crate) async fn fill(&mut self, limit: usize) {
        let Rewound { read, last, rest } = &mut self.body;
        while let Some(body) = rest.as_mut().filter(|_| read.len() <= limit) {
            let frame = body.frame().await;
            match frame
                .as_ref()
                .and_then(|frame| frame.as_ref().ok()?.data_ref())
            {
                Some(data) => read.extend_from_slice(data),
                None => (*last, *rest) = (frame, None),
            }
        }
    }

    pub(crate) const fn head(&self) -> &Parts {
        &self.head
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.body.read
    }

    /// The error that stopped the reading, if one did.
    pub(crate) fn take_error(&mut self) -> Option<reqwest::Error> {
        self.body.last.take_if(|last| last.is_err())?.err()
    }

    pub(crate) fn into_response(self) -> Response {
        http::Response::from_parts(self.head, Body::wrap(self.body)).into()
    }
}

impl HttpBody for Rewound {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Polled> {
        if !self.read.is_empty() {
            let read = std::mem::take(&mut self.read);
            return Poll::Ready(Some(Ok(Frame::data(read.into()))));
        }
        match &mut self.rest {
            Some(rest) => Pin::new(rest).poll_frame(cx),
            None => Poll::Ready(self.last.take()),
        }
    }

    /// `Response::content_length` comes from this.
    fn size_hint(&self) -> SizeHint {
        let unread = match (&self.rest, &self.last) {
            (Some(rest), _) => rest.size_hint().exact(),
            (None, Some(Err(_))) => None,
            (None, _) => Some(0),
        };
        let total = unread.and_then(|unread| unread.checked_add(self.read.len() as u64));
        total.map(SizeHint::with_exact).unwrap_or_default()
    }
}
