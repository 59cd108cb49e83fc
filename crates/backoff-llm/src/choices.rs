//! A chat's `choices`, or Gemini's `candidates`.

use serde::de::{MapAccess, SeqAccess};

use crate::finish::Finish;
use crate::json::{Descend, Json, Reader, next, skip};
use crate::place::{Place, is_blank};

/// A set of choices, by index. OpenAI allows 128, and any beyond those are not followed.
pub(crate) type Indexes = u128;

pub(crate) fn only(index: Json<'_>, unless_given: u32) -> Indexes {
    let index = index.code().and_then(|digits| digits.parse().ok());
    Indexes::checked_shl(1, index.unwrap_or(unless_given)).unwrap_or(0)
}

/// What all of them say together.
#[derive(Default)]
pub(crate) struct Choices<'a> {
    pub(crate) is_chat: bool,
    pub(crate) seen: Indexes,
    pub(crate) finished: Indexes,
    pub(crate) finish: Finish<'a>,
    pub(crate) error: Option<Json<'a>>,
    pub(crate) answer: Place,
    /// One of them has no place for the answer that we know.
    pub(crate) has_unknown_shape: bool,
    count: u32,
}

impl<'a> Reader<'a> for Choices<'a> {
    fn item<A: SeqAccess<'a>>(&mut self, items: &mut A) -> Result<Option<()>, A::Error> {
        let mut choice = Choice::default();
        let Some(()) = items.next_element_seed(Descend(&mut choice))? else {
            return Ok(None);
        };
        // OpenRouter may turn its provider's failure into `stop`, and keeps the original.
        if choice.finish.is_end() || matches!(choice.native_finish, Finish::Failed(_)) {
            choice.finish = choice.native_finish.and(choice.finish);
        }
        let this = only(choice.index, self.count);
        self.count = self.count.saturating_add(1);
        self.seen |= this;
        if !matches!(choice.finish, Finish::NotYet) {
            self.finished |= this;
        }
        self.finish = self.finish.and(choice.finish);
        self.error = self.error.or(choice.error);
        self.answer.is_filled |= choice.answer.is_filled;
        self.has_unknown_shape |= !choice.has_place;
        Ok(Some(()))
    }
}

#[derive(Default)]
struct Choice<'a> {
    index: Json<'a>,
    finish: Finish<'a>,
    native_finish: Finish<'a>,
    error: Option<Json<'a>>,
    answer: Place,
    has_place: bool,
}

impl<'a> Reader<'a> for Choice<'a> {
    fn field<A: MapAccess<'a>>(&mut self, key: &'a str, value: &mut A) -> Result<(), A::Error> {
        match key {
            "index" => self.index = next(value)?,
            "finish_reason" | "finishReason" => {
                self.finish = self.finish.and(Finish::of(next(value)?));
            }
            "native_finish_reason" => self.native_finish = Finish::of(next(value)?),
            "error" => self.error = Some(next(value)?).filter(|error| !is_blank(*error)),
            "delta" | "message" | "content" => {
                self.has_place = true;
                value.next_value_seed(Descend(&mut self.answer))?;
            }
            "text" => {
                self.has_place = true;
                self.answer.is_filled |= Place::holds_answer(next(value)?);
            }
            // Azure's filter reports in chunks of its own.
            "content_filter_results" => self.has_place = skip(value).map(|()| true)?,
            _ => skip(value)?,
        }
        Ok(())
    }
}
