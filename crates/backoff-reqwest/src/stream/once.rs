//! One attempt at a stream, for a layer that does its own retrying.

use std::borrow::Cow;

use backoff_llm::EventKind;
use backoff_tokio::{Attempt, Progress};
use futures_util::{Stream, TryStreamExt};

use super::RetryModelStream;
use crate::error::Error;
use crate::event::ModelEvent;

impl<'a> RetryModelStream<'a> {
    /// Opens the stream as one `attempt` of a retry of your own, such as a failover.
    ///
    /// Its replies and events are judged as usual, `on_response` runs, and its gates hear of quotas.
    /// Its policy, timeouts and other options take no part. Each event comes with the answer for
    /// that retry's `.progress`, which drops the empty events that are heartbeats, and notices a cut.
    ///
    /// # Errors
    /// If it does not open. Call [`Error::release`] on one that you go on to retry.
    pub async fn open_once(
        self,
        attempt: Attempt,
    ) -> Result<impl Stream<Item = Result<(ModelEvent, Progress), Error>> + Send + 'a, Error> {
        let items = self.opener()(attempt).await?;
        Ok(items.map_ok(|item| match item.progress() {
            progress @ Progress::Output { .. } => (item.into_event(), progress),
            progress => {
                let (name, data, kind) = (Cow::Borrowed(""), String::new(), EventKind::Preamble);
                (ModelEvent { name, data, kind }, progress)
            }
        }))
    }
}
