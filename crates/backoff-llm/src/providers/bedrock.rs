//! Bedrock: the name of an exception, in a header, in a field or, in streams, as a key.

use backoff_http::Verdict;
use serde_json::Value;

use super::{RATE_LIMITED, SERVER_ERROR};
use crate::fault::Fault;

pub(super) fn verdict(fault: &Fault<'_>) -> Option<Verdict> {
    let header = fault.headers.get("x-amzn-errortype");
    let names = [
        header.and_then(|value| value.to_str().ok()),
        fault.error["__type"].as_str(),
        fault.error["code"].as_str(),
        only_field(fault.reply).map(|(key, _)| key.as_str()),
    ];
    names.into_iter().flatten().find_map(by_name)
}

/// The inside of a stream's `{"throttlingException": {..}}`.
pub(crate) fn find_exception(reply: &Value) -> Option<&Value> {
    let (key, exception) = only_field(reply)?;
    by_name(key).map(|_| exception)
}

fn only_field(reply: &Value) -> Option<(&String, &Value)> {
    let fields = reply.as_object().filter(|fields| fields.len() == 1)?;
    fields.iter().next()
}

/// A name may be written `namespace#Name:uri`.
fn by_name(name: &str) -> Option<Verdict> {
    let name = name.split(':').next()?.rsplit('#').next()?;
    Some(
        match &*name.strip_suffix("Exception")?.to_ascii_lowercase() {
            "throttling" => RATE_LIMITED,
            "modelnotready" | "internalserver" | "serviceunavailable" | "modeltimeout"
            | "modelstreamerror" => SERVER_ERROR,
            "servicequotaexceeded" | "validation" | "modelerror" => Verdict::PERMANENT,
            _ => return None,
        },
    )
}
