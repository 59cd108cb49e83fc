//! Headers as text, lists and times, and the clock that those are read against.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use http::{HeaderMap, HeaderValue};
use jiff::Timestamp;
use sfv::{Dictionary, Item, List, ListEntry, Parser};

use crate::wait::{decimal, parse_wait, seconds};

const MAX_HEADER_BYTES: usize = 4096;

/// September 2001. No wait is this many seconds long, and no reset time is earlier.
const EARLIEST_EPOCH_SECONDS: f64 = 1e9;

fn value_text(value: &HeaderValue) -> Option<&str> {
    if value.len() > MAX_HEADER_BYTES {
        return None;
    }
    Some(value.to_str().ok()?.trim())
}

pub(crate) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    value_text(headers.get(name)?)
}

/// The time until a moment that the server named, unless it has come.
///
/// The server's own `Date` outranks `now`, so a local clock that is off does not matter.
pub(crate) fn until(moment: SystemTime, headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let sent = text(headers, "date").and_then(|date| httpdate::parse_http_date(date).ok());
    let wait = moment.duration_since(sent.unwrap_or(now)).ok()?;
    (!wait.is_zero()).then_some(wait)
}

/// The time until an RFC 3339 moment.
pub(crate) fn timestamp_wait(text: &str, headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let since_epoch = text.parse::<Timestamp>().ok()?.as_duration();
    let moment = UNIX_EPOCH.checked_add(since_epoch.try_into().ok()?)?;
    until(moment, headers, now)
}

/// The time until a window's reset, which has no standard form. The three units that a number comes
/// in are a thousandfold apart: seconds from now, epoch seconds and epoch milliseconds.
pub(crate) fn reset_wait(reset: &str, headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let Some(number) = decimal(reset) else {
        let date = || until(httpdate::parse_http_date(reset).ok()?, headers, now);
        return (timestamp_wait(reset, headers, now).or_else(date)).or_else(|| parse_wait(reset));
    };
    let since_epoch = if number >= EARLIEST_EPOCH_SECONDS * 1000.0 {
        Duration::from_millis(number as u64)
    } else if number >= EARLIEST_EPOCH_SECONDS {
        seconds(number)?
    } else {
        return seconds(number);
    };
    until(UNIX_EPOCH.checked_add(since_epoch)?, headers, now)
}

/// The items of a structured list, which may take several lines. A malformed line has none.
pub(crate) fn items(headers: &HeaderMap, name: &'static str) -> impl Iterator<Item = Item> {
    let lines = headers.get_all(name).into_iter().filter_map(value_text);
    let lists = lines.filter_map(|line| Parser::new(line).parse::<List>().ok());
    lists.flatten().filter_map(|entry| match entry {
        ListEntry::Item(item) => Some(item),
        ListEntry::InnerList(_) => None,
    })
}

/// A member of a structured dictionary, if it is a whole number and not negative.
pub(crate) fn member(headers: &HeaderMap, name: &str, key: &str) -> Option<u64> {
    match Parser::new(text(headers, name)?)
        .parse::<Dictionary>()
        .ok()?
        .get(key)?
    {
        ListEntry::Item(item) => u64::try_from(item.bare_item.as_integer()?).ok(),
        ListEntry::InnerList(_) => None,
    }
}

/// An item's parameter, if it is a whole number and not negative.
pub(crate) fn number_of(item: &Item, key: &str) -> Option<u64> {
    u64::try_from(item.params.get(key)?.as_integer()?).ok()
}
