//! Whether a body or an event reports an error, and where.

use backoff_http::Secrets;
use backoff_http::http::{HeaderMap, StatusCode};

use crate::failure::Failure;
use crate::fault::{Fault, named_status};
use crate::finish::Finish;
use crate::json::Json;
use crate::meaning;
use crate::outline::Outline;
use crate::place::is_blank;

const MAX_WRAPPINGS: usize = 8;

/// An error, with the name that was found outside it, if any.
#[derive(Default)]
pub(crate) struct Report<'a> {
    pub(crate) error: Json<'a>,
    pub(crate) label: &'a str,
}

impl<'a> Report<'a> {
    pub(crate) const fn of(error: Json<'a>) -> Self {
        Self { error, label: "" }
    }

    /// An error that is spelled out comes before a mere sign of one.
    pub(crate) fn find(reply: Json<'a>, outline: &Outline<'a>) -> Option<Self> {
        // An `output` may be the model's own JSON, so an `error` in it is not the provider's.
        let error = outline
            .error
            .or(outline.response.error)
            .or(outline.choices.error);
        if let Some(error) = error.and_then(unwrapped) {
            return Some(Self::of(error));
        }
        if let Some((label, error)) = outline
            .exception
            .filter(|(_, it)| it.is_object() && !outline.is_named)
        {
            return Some(Self { error, label });
        }
        if outline.kind == Some("error") || outline.object.name() == Some("error") {
            return Some(Self::of(reply));
        }
        if let Some(error) = outline
            .may_be_error
            .then(|| vendors_error(reply, outline))
            .flatten()
        {
            return Some(Self::of(error));
        }
        Self::of_finish(outline.finish().and(outline.choices_finish()))
    }

    pub(crate) fn of_finish(finish: Finish<'a>) -> Option<Self> {
        match finish {
            Finish::Failed(reason) => Some(Self::labelled(reason)),
            Finish::NotYet | Finish::Proper | Finish::Doubtful(_) => None,
        }
    }

    pub(crate) fn labelled(label: &'a str) -> Self {
        let error = Json::default();
        Self { error, label }
    }

    pub(crate) fn judge(
        self,
        status: StatusCode,
        headers: &HeaderMap,
        reply: Json<'a>,
        secrets: &Secrets,
    ) -> Failure {
        meaning::judge(&self.fault(status, headers, reply), secrets)
    }

    pub(crate) fn fault(
        self,
        status: StatusCode,
        headers: &'a HeaderMap,
        reply: Json<'a>,
    ) -> Fault<'a> {
        let mut fault = Fault::new(status, headers, reply, self.error);
        if fault.label.is_empty() {
            fault.label = self.label;
        }
        fault
    }
}

/// A gateway may put its provider's whole reply in `error`.
fn unwrapped(error: Json<'_>) -> Option<Json<'_>> {
    let mut error = error;
    for _ in 0..MAX_WRAPPINGS {
        match error.fields(["error", "code", "message"]) {
            [inner, code, message] if inner.is_object() && code.is_void() && message.is_void() => {
                error = inner
            }
            _ => return Some(error),
        }
    }
    None
}

/// An error in a field of the vendor's own, or spread over the top level.
fn vendors_error<'a>(reply: Json<'a>, outline: &Outline<'a>) -> Option<Json<'a>> {
    let [
        base,
        success,
        errors,
        code,
        msg,
        error_code,
        error_msg,
        error_message,
    ] = reply.fields([
        "base_resp",
        "success",
        "errors",
        "code",
        "msg",
        "error_code",
        "error_msg",
        "error_message",
    ]);
    // MiniMax has it in every reply, with a code of 0 for a success.
    if !is_blank(base.get("status_code")) {
        return Some(base);
    }
    // The rest are ordinary words, which an event, an answer or a record may use too.
    if outline.kind.is_some()
        || outline.choices.answer.is_filled
        || outline.status.name().is_some() && outline.is_named
    {
        return None;
    }
    if success.flag() == Some(false) {
        return Some(if errors.is_void() { reply } else { errors });
    }
    let has_message = outline.message.is_text || msg.name().is_some();
    let is_error = (has_message && named_status(code).is_some())
        || !(is_blank(error_code) || error_msg.is_void() && error_message.is_void());
    is_error.then_some(reply)
}
