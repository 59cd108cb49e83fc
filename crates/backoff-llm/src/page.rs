//! The web page that a wrong URL, a portal or a proxy gives in place of an answer.

use backoff_http::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use backoff_http::http::{HeaderMap, HeaderName, Method, StatusCode};

/// Enough of a body to tell a page from an answer.
pub(crate) const START_BYTES: usize = 64;

/// How JSON and events begin. Some frameworks call any text HTML.
const ANSWERS: [&str; 6] = ["{", "[", "data:", "event:", "id:", ":"];

const PAGES: [&str; 2] = ["<!doctype html", "<html"];

/// Whether the head says that the body is a page, and not a file to be saved.
pub(crate) fn is_labelled(headers: &HeaderMap) -> bool {
    let types = ["text/html", "application/xhtml"];
    let named = header(headers, CONTENT_TYPE);
    types.iter().any(|it| named.starts_with(it)) && !is_file(headers)
}

/// Whether a reply with a success's status is a page. `body` may be only its start.
pub(crate) fn is_page(
    method: &Method,
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
) -> bool {
    let body = body.trim_ascii_start();
    let begins = |start: &&str| {
        (body.get(..start.len())).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
    };
    let needs_body = status == StatusCode::OK && ![Method::HEAD, Method::DELETE].contains(method);
    match is_labelled(headers) {
        true if body.is_empty() => needs_body,
        true => !ANSWERS.iter().any(begins),
        false => PAGES.iter().any(begins) && !is_file(headers),
    }
}

/// Whether the request is for a stored file's bytes, which may be a page that a model wrote.
pub(crate) fn is_download(method: &Method, path: &str) -> bool {
    let last = path.rsplit(['/', ':']).next();
    method == Method::GET && matches!(last, Some("content" | "download"))
}

fn is_file(headers: &HeaderMap) -> bool {
    let disposition = header(headers, CONTENT_DISPOSITION);
    disposition.starts_with("attachment") || disposition.contains("filename")
}

fn header(headers: &HeaderMap, name: HeaderName) -> String {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or_default().to_ascii_lowercase()
}
