//! The attempts that may yet be rejected, so that the limiter hears of each in the order they were sent.
//!
//! An answer can take minutes, but a rejection comes quickly. So an attempt that has run for longer
//! than rejections take is presumed to be accepted.

use std::collections::VecDeque;
use std::time::Duration;

use crate::limiter::{Acceptance, News, Rejection};
use crate::seconds::between;
use crate::traffic::Number;

#[derive(Debug, Default)]
pub(crate) struct Unsettled {
    sent: VecDeque<Sent>,
    latest: Option<Number>,
    /// When the rejections that have been settled were all back.
    rejected_until: Duration,
}

#[derive(Debug)]
struct Sent {
    number: Number,
    at: Duration,
    ended: Option<Duration>,
    /// What it will be taken for, which is nothing if it was not made.
    news: Option<News>,
}

impl Unsettled {
    /// Whether it has been given no attempt since this one began.
    pub(crate) fn has_none_after(&self, number: Number) -> bool {
        self.latest.is_none_or(|latest| latest.precedes(number))
    }

    /// Numbers must rise.
    pub(crate) fn push(&mut self, number: Number, at: Duration, presumed: Acceptance) {
        self.latest = Some(number);
        self.sent.push_back(Sent {
            number,
            at,
            ended: None,
            news: Some(News::Accepted(presumed)),
        });
    }

    /// It ended with no rejection.
    pub(crate) fn accept(&mut self, number: Number, now: Duration) {
        self.end(number, now);
    }

    /// It was not made.
    pub(crate) fn withdraw(&mut self, number: Number, now: Duration) {
        self.end(number, now).map(Option::take);
    }

    /// Returns false if it is too late to hear of that in order.
    pub(crate) fn reject(&mut self, number: Number, now: Duration, rejection: Rejection) -> bool {
        let news = self.end(number, now);
        news.map(|it| *it = Some(News::Rejected(rejection)))
            .is_some()
    }

    /// When the oldest is settled.
    pub(crate) fn due(&self, lag: Duration) -> Option<Duration> {
        let oldest = self.sent.front()?;
        Some(oldest.ended.unwrap_or(oldest.at.saturating_add(lag)))
    }

    /// What became of the oldest.
    pub(crate) fn pop(&mut self, now: Duration) -> Option<News> {
        let Sent {
            at, ended, news, ..
        } = self.sent.pop_front()?;
        let mut news = news?;
        news.age(between(at, now));
        match &mut news {
            News::Rejected(_) => self.rejected_until = self.rejected_until.max(ended?),
            // The server did not count one that it had rejected.
            News::Accepted(it) if at < self.rejected_until => it.in_flight -= 1,
            _ => {}
        }
        Some(news)
    }

    fn end(&mut self, number: Number, now: Duration) -> Option<&mut Option<News>> {
        let at = self.sent.partition_point(|it| it.number.precedes(number));
        let sent = self.sent.get_mut(at).filter(|it| it.number == number)?;
        sent.ended = Some(now);
        Some(&mut sent.news)
    }
}
