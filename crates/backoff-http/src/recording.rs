//! What has been sent of a body, up to a limit.

use std::collections::VecDeque;

use bytes::{Bytes, BytesMut};
use http::HeaderMap;
use http_body::Frame;

/// A chunk of this size is kept by reference. Smaller ones are copied together, or their handles,
/// and the buffers that those keep alive, would outweigh the limit.
const LEAST_SHARED_BYTES: usize = 4096;

pub(crate) struct Recording {
    chunks: Vec<Bytes>,
    /// The small chunks that came after `chunks`.
    tail: BytesMut,
    trailers: Option<HeaderMap>,
    room: usize,
}

impl Recording {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self {
            chunks: Vec::new(),
            tail: BytesMut::new(),
            trailers: None,
            room: max_bytes,
        }
    }

    /// `None` if `frame` takes it past its limit.
    pub(crate) fn with(mut self, frame: &Frame<Bytes>) -> Option<Self> {
        let Some(data) = frame.data_ref() else {
            self.trailers = frame.trailers_ref().cloned();
            return Some(self);
        };
        self.room = self.room.checked_sub(data.len())?;
        if data.len() < LEAST_SHARED_BYTES {
            self.tail.extend_from_slice(data);
        } else {
            self.close_tail();
            self.chunks.push(data.clone());
        }
        Some(self)
    }

    pub(crate) fn frames(&mut self) -> VecDeque<Frame<Bytes>> {
        self.close_tail();
        let data = self.chunks.iter().cloned().map(Frame::data);
        let trailers = self.trailers.clone().map(Frame::trailers);
        data.chain(trailers).collect()
    }

    fn close_tail(&mut self) {
        if !self.tail.is_empty() {
            self.chunks.push(self.tail.split().freeze());
        }
    }
}
