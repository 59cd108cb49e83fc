//! Keeping a request's credentials out of the errors that reqwest and other layers make.

use std::error::Error as StdError;
use std::io;

use backoff_http::Secrets;
use backoff_tokio::{Classified, Verdict, error_chain};
use reqwest::Url;

use crate::transport::classify_chain;

/// The text and the verdict of an error that cannot itself be shown.
pub(crate) type StandIn = Box<Classified<io::Error>>;

#[cfg(any(feature = "llm", feature = "middleware"))]
pub(crate) fn of(request: &reqwest::Request) -> Secrets {
    with_url(Secrets::in_headers(request.headers()), request.url())
}

fn with_url(secrets: Secrets, url: &Url) -> Secrets {
    let secrets = secrets.and_query(url.query()).and(url.username());
    let secrets = secrets.and(url.password().unwrap_or_default());
    // Without its scheme, `user:password@host` is read as a scheme and a path.
    let misread = url.path().rsplit_once('@').filter(|_| !url.has_host());
    secrets.and(misread.map_or("", |(login, _)| login))
}

/// Leaves the scheme, host and port of the error's URL, which it prints. A parameter of any name may
/// be a credential, and so may the path, as a webhook's is.
pub(crate) fn trim_url(error: &mut reqwest::Error) {
    if let Some(url) = error.url_mut() {
        url.set_path("");
        url.set_query(None);
        url.set_fragment(None);
        // These fail only for a URL that has no place for them.
        _ = (url.set_username(""), url.set_password(None));
    }
}

/// What to show in place of `error`, if it or a source prints one of `secrets`, or one in a URL
/// that it holds. Sources cannot be changed.
pub(crate) fn stand_in(
    error: &(dyn StdError + 'static),
    verdict: Verdict,
    secrets: Secrets,
) -> Option<StandIn> {
    let urls = error_chain(error).filter_map(|link| link.downcast_ref::<reqwest::Error>()?.url());
    let secrets = urls.fold(secrets, with_url);
    let mut printed = error_chain(error).map(|link| format!("{link} {link:?}"));
    printed.any(|text| secrets.hide(&text) != text).then(|| {
        let links: Vec<String> = error_chain(error).map(ToString::to_string).collect();
        let text = secrets.hide(&links.join(": "));
        Box::new(Classified::new(io::Error::other(text), verdict))
    })
}

/// Leaves only the origin of the URL that one of reqwest's errors prints, as this crate does for its
/// own.
///
/// If a credential in such a URL is among the error's sources, where it cannot be changed, the
/// result has only the error's text, without that, and its verdict.
#[must_use]
pub fn without_credentials(
    mut error: Box<dyn StdError + Send + Sync>,
) -> Box<dyn StdError + Send + Sync> {
    error.downcast_mut().into_iter().for_each(trim_url);
    match stand_in(&*error, classify_chain(&*error), Secrets::default()) {
        Some(stand_in) => stand_in,
        None => error,
    }
}
