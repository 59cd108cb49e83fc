//! The fields of a body or an event that any rule looks at, gathered in one pass.

use serde::de::{MapAccess, SeqAccess};

use crate::choices::Choices;
use crate::finish::Finish;
use crate::json::{Descend, Json, Reader, next, skip};
use crate::nested::{Piece, Subject};
use crate::place::{Place, is_blank};

/// Up to this length, copying a string costs less than scanning it twice.
const SHORT_BYTES: usize = 4096;

/// All formats' fields together, since a compatible server may mix them. An array of chunks, which
/// Gemini answers with, reads as one.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    /// The event's name for itself.
    pub(crate) kind: Option<&'a str>,
    pub(crate) object: Json<'a>,
    pub(crate) status: Json<'a>,
    pub(crate) index: Json<'a>,
    /// It has an id or a name, as something stored does.
    pub(crate) is_named: bool,

    /// The first error in a field that is meant for one.
    pub(crate) error: Option<Json<'a>>,
    /// The key of a field such as `throttlingException`, and its value.
    pub(crate) exception: Option<(&'a str, Json<'a>)>,
    /// It has a field that means an error only at times, or only to some servers.
    pub(crate) may_be_error: bool,

    pub(crate) choices: Choices<'a>,
    finish: Finish<'a>,
    /// A flag for the last event: Ollama's `done`, llama.cpp's `stop` and the like.
    pub(crate) is_last: Option<bool>,
    /// The flag is llama.cpp's, whose `index` counts choices. TGI's counts tokens.
    pub(crate) is_numbered: bool,

    pub(crate) response: Subject<'a>,
    pub(crate) message: Piece<'a>,
    pub(crate) delta: Piece<'a>,
    pub(crate) output: Subject<'a>,
    /// It has a place for the answer outside its choices.
    pub(crate) has_place: bool,
    /// A place is filled that has no field here.
    pub(crate) has_other_answer: bool,
    pub(crate) has_unknown_field: bool,
    is_short: bool,
}

impl<'a> Reader<'a> for Outline<'a> {
    fn field<A: MapAccess<'a>>(&mut self, key: &'a str, value: &mut A) -> Result<(), A::Error> {
        match key {
            "type" | "event_type" => self.kind = next(value)?.name().or(self.kind),
            "object" => self.object = next(value)?,
            "status" | "state" => self.status = next(value)?,
            "index" => self.index = next(value)?,
            "id" | "name" => self.is_named = skip(value).map(|()| true)?,

            "error" => self.note_error(next(value)?),
            "x_groq" => self.note_error(next(value)?.get("error")),
            "code" | "success" | "base_resp" | "error_code" | "error_message" => {
                self.may_be_error = skip(value).map(|()| true)?;
                self.has_unknown_field = true;
            }

            "choices" => {
                self.choices.is_chat = true;
                value.next_value_seed(Descend(&mut self.choices))?;
            }
            "candidates" => value.next_value_seed(Descend(&mut self.choices))?,
            "finish_reason" | "finishReason" | "stop_reason" | "stopReason" | "done_reason"
            | "completionReason" => {
                self.note_finish(next(value)?);
            }
            "details" => self.note_finish(next(value)?.get("finish_reason")),
            "incomplete_details" => self.note_finish(next(value)?.get("reason")),
            "messageStop" => self.note_finish(next(value)?.get("stopReason")),
            "promptFeedback" => {
                let reason = next(value)?.get("blockReason");
                self.finish = self.finish.and(Finish::of_block(reason));
            }
            // TGI gives the whole text with the last token.
            "generated_text" => {
                let text = next(value)?.name();
                self.is_last = Some(text.is_some());
                self.has_other_answer |= text.is_some_and(|text| !text.is_empty());
            }
            "stop" => {
                self.is_last = next(value)?.flag().or(self.is_last);
                self.is_numbered = true;
            }
            "done" | "is_finished" | "is_end" => {
                self.is_last = next(value)?.flag().or(self.is_last);
            }

            // In such events these are objects, however long.
            "response" if self.kind.is_some() => {
                value.next_value_seed(Descend(&mut self.response))?
            }
            "delta" if self.kind == Some("content_block_delta") => {
                self.descend(value, |it| &mut it.delta)?
            }
            "message" if self.kind != Some("error") => self.descend(value, |it| &mut it.message)?,
            "response" | "interaction" => self.take(value, |it| &mut it.response)?,
            "output" => self.take(value, |it| &mut it.output)?,
            "message" => self.take(value, |it| &mut it.message)?,
            "delta" => self.take(value, |it| &mut it.delta)?,
            "content" | "content_block" | "text" | "thinking" | "item" | "part" | "step"
            | "start" | "token" | "completion" | "result" | "messageStart" => {
                self.has_place = true;
                self.has_other_answer |= Place::holds_answer(next(value)?);
            }

            "created" | "created_at" | "model" | "usage" | "usageMetadata" | "modelVersion"
            | "responseId" | "createTime" => skip(value)?,
            _ => {
                self.has_unknown_field = true;
                match key.ends_with("Exception") {
                    true => self.exception = Some((key, next(value)?)),
                    false => skip(value)?,
                }
            }
        }
        Ok(())
    }

    fn item<A: SeqAccess<'a>>(&mut self, items: &mut A) -> Result<Option<()>, A::Error> {
        items.next_element_seed(Descend(self))
    }

    fn scalar(&mut self) {
        self.has_unknown_field = true;
    }
}

impl<'a> Outline<'a> {
    /// Fills the outline in from `text`, or gives `None` if that is not JSON.
    pub(crate) fn parse(&mut self, text: &'a str) -> Option<Json<'a>> {
        self.is_short = text.len() <= SHORT_BYTES;
        if !self.is_short && is_mostly_brackets(text) {
            return None;
        }
        Json::parse(text, self).ok()
    }

    /// What the event wraps: a response, or else DashScope's output.
    pub(crate) const fn subject(&self) -> &Subject<'a> {
        if self.response.has_fields {
            &self.response
        } else {
            &self.output
        }
    }

    /// What it says outside its choices.
    pub(crate) fn finish(&self) -> Finish<'a> {
        self.finish.and(self.subject().finish)
    }

    pub(crate) fn choices_finish(&self) -> Finish<'a> {
        self.choices.finish.and(self.subject().choices.finish)
    }

    /// Whether any format's place for the answer is filled. A compatible server may mix formats.
    pub(crate) const fn holds_answer(&self, is_opening: bool) -> bool {
        self.choices.answer.is_filled
            || self.has_other_answer
            || self.delta.is_filled()
            || self.message.content.is_filled
            // An opening message's other fields are labels, such as its model and usage.
            || (!is_opening && self.message.is_filled())
            || self.response.is_filled()
            || self.output.is_filled()
    }

    /// Its finish reason, if that is not known to be proper and has no answer with it. An answer
    /// may be in a field that we do not know, unless we have seen its place.
    pub(crate) fn empty_ending(&self) -> Option<&'a str> {
        let finish = self.finish().and(self.choices_finish());
        let Finish::Doubtful(reason) = finish.and(self.delta.finish) else {
            return None;
        };
        let is_known = self.has_place || self.choices.seen != 0 || !self.has_unknown_field;
        (is_known && !self.holds_answer(false)).then_some(reason)
    }

    fn descend<A: MapAccess<'a>, R: Reader<'a>>(
        &mut self,
        value: &mut A,
        place: fn(&mut Self) -> &mut R,
    ) -> Result<(), A::Error> {
        self.has_place = true;
        value.next_value_seed(Descend(place(self)))
    }

    /// For what may be long text, which is better scanned twice than copied.
    fn take<A: MapAccess<'a>, R: Reader<'a>>(
        &mut self,
        value: &mut A,
        place: fn(&mut Self) -> &mut R,
    ) -> Result<(), A::Error> {
        if self.is_short {
            return self.descend(value, place);
        }
        self.has_place = true;
        next(value).map(|json| json.read(place(self)))
    }

    fn note_error(&mut self, error: Json<'a>) {
        if self.error.is_none() && !is_blank(error) {
            self.error = Some(error);
            self.has_unknown_field = true;
        }
    }

    fn note_finish(&mut self, reason: Json<'a>) {
        self.finish = self.finish.and(Finish::of(reason));
    }
}

/// serde_json keeps a byte for each open bracket, in a buffer that doubles. No answer is more than a
/// quarter opening brackets, and passing over text that is keeps those buffers within twice its size.
fn is_mostly_brackets(text: &str) -> bool {
    // Counting in bytes lets the compiler take many at once.
    let opens = |byte: &u8| u8::from(matches!(byte, b'[' | b'{'));
    let count = |part: &[u8]| usize::from(part.iter().map(opens).sum::<u8>());
    text.as_bytes().chunks(128).map(count).sum::<usize>() > text.len() / 4
}
