//! A request's credentials, which a server or an error may repeat.

use std::collections::HashSet;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::HeaderMap;
use percent_encoding::percent_decode_str;

/// Parts of the names of headers and query parameters that carry credentials.
const MARKS: [&str; 9] = [
    "auth",
    "cookie",
    "credential",
    "jwt",
    "key",
    "pass",
    "secret",
    "sig",
    "token",
];

/// Anything shorter is a placeholder, and would blank out ordinary words.
const MIN_BYTES: usize = 6;

/// This much of a credential is hidden without the rest, since a quote may be cut or escaped.
const PIECE_BYTES: usize = 12;

/// The credentials that a request shows, to be hidden in text about it.
///
/// They are the values of sensitive headers, and of headers and query parameters that are named as
/// credentials are, such as `authorization`, `x-api-key` and `access_token`.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// What stands for a credential in text.
    pub const MASK: &str = "[key]";

    /// Those in a request's headers.
    #[must_use]
    pub fn in_headers(headers: &HeaderMap) -> Self {
        let mut secrets = Self::default();
        for (name, value) in headers {
            if value.is_sensitive() || is_marked(name.as_str()) {
                secrets.add_header(&String::from_utf8_lossy(value.as_bytes()));
            }
        }
        secrets
    }

    /// Adds those in a URL's query.
    #[must_use]
    pub fn and_query(self, query: Option<&str>) -> Self {
        let pairs = query.unwrap_or_default().split('&');
        let pairs = pairs.filter_map(|pair| pair.split_once('='));
        let marked = pairs.filter(|(name, _)| is_marked(&name.to_ascii_lowercase()));
        marked.fold(self, |secrets, (_, value)| secrets.and(value))
    }

    /// Adds one, as it is written and without its percent-encoding.
    #[must_use]
    pub fn and(mut self, secret: &str) -> Self {
        self.add(secret);
        self
    }

    /// `text`, with [`MASK`](Self::MASK) for each credential, and for any 12 bytes of one.
    #[must_use]
    pub fn hide(&self, text: &str) -> String {
        let secrets = self.0.iter().map(String::as_bytes);
        let pieces: HashSet<&[u8]> =
            (secrets.flat_map(|secret| secret.windows(secret.len().min(PIECE_BYTES)))).collect();
        let lengths: HashSet<usize> = pieces.iter().map(|piece| piece.len()).collect();
        let (mut shown, mut hidden_until) = (String::new(), 0);
        for (at, letter) in text.char_indices() {
            let starts_piece = |length: &&usize| {
                (text.as_bytes().get(at..at + **length)).is_some_and(|it| pieces.contains(it))
            };
            let is_hidden = at < hidden_until;
            match lengths.iter().filter(starts_piece).max() {
                Some(length) => {
                    shown.push_str(if is_hidden { "" } else { Self::MASK });
                    hidden_until = hidden_until.max(at + length);
                }
                None if is_hidden => {}
                None => shown.push(letter),
            }
        }
        shown
    }

    /// A value may have a scheme, such as `Bearer`, and may be a list of named values.
    fn add_header(&mut self, value: &str) {
        let is_scheme = |(word, _): &(&str, &str)| word.bytes().all(|it| it.is_ascii_alphabetic());
        let (scheme, rest) = (value.split_once(' ').filter(is_scheme)).unwrap_or(("", value));
        for part in rest.split([' ', ';', ',']) {
            let named = part.trim_end_matches('=').find('=');
            self.add(part);
            self.add(part[named.map_or(0, |at| at + 1)..].trim_matches('"'));
        }
        // This is also where a client puts a URL's user and password.
        if scheme.eq_ignore_ascii_case("basic") {
            let login = BASE64_STANDARD.decode(rest).unwrap_or_default();
            (String::from_utf8_lossy(&login).splitn(2, ':')).for_each(|part| self.add(part));
        }
    }

    fn add(&mut self, written: &str) {
        let decoded = percent_decode_str(written).decode_utf8_lossy();
        for secret in [written, &decoded] {
            if secret.len() >= MIN_BYTES && self.0.last().is_none_or(|last| last != secret) {
                self.0.push(secret.to_owned());
            }
        }
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

/// An idempotency key names the request, and grants nothing.
fn is_marked(name: &str) -> bool {
    MARKS.iter().any(|mark| name.contains(mark)) && !name.contains("idempotency")
}
