//! The fields of an event that are an object to some servers, and the answer's text to others.

use serde::de::{MapAccess, SeqAccess};

use crate::choices::Choices;
use crate::finish::Finish;
use crate::json::{Descend, Json, Reader, next, skip};
use crate::place::{Place, is_blank};

/// A `delta` or a `message` at the top level.
#[derive(Default)]
pub(crate) struct Piece<'a> {
    pub(crate) is_text: bool,
    pub(crate) content: Place,
    pub(crate) rest: Place,
    pub(crate) finish: Finish<'a>,
    pub(crate) error: Option<Json<'a>>,
}

impl<'a> Piece<'a> {
    pub(crate) const fn is_filled(&self) -> bool {
        self.is_text || self.content.is_filled || self.rest.is_filled
    }
}

impl<'a> Reader<'a> for Piece<'a> {
    fn field<A: MapAccess<'a>>(&mut self, key: &'a str, value: &mut A) -> Result<(), A::Error> {
        match key {
            "content" => self.content.field(key, value)?,
            "error" => {
                self.error = Some(next(value)?).filter(|error| !is_blank(*error));
                // A tool's error is part of the answer.
                self.rest.is_filled |= self.error.is_some();
            }
            "stop_reason" | "finish_reason" => self.finish = Finish::of(next(value)?),
            _ => self.rest.field(key, value)?,
        }
        Ok(())
    }

    fn item<A: SeqAccess<'a>>(&mut self, items: &mut A) -> Result<Option<()>, A::Error> {
        self.rest.item(items)
    }

    fn scalar(&mut self) {
        self.is_text = true;
    }
}

/// A `response`, an `interaction` or an `output`: what the event is about, or else the answer.
#[derive(Default)]
pub(crate) struct Subject<'a> {
    pub(crate) has_fields: bool,
    pub(crate) status: Json<'a>,
    pub(crate) error: Option<Json<'a>>,
    pub(crate) finish: Finish<'a>,
    pub(crate) choices: Choices<'a>,
    answer: Place,
}

impl Subject<'_> {
    pub(crate) const fn is_filled(&self) -> bool {
        self.answer.is_filled || self.choices.answer.is_filled
    }
}

impl<'a> Reader<'a> for Subject<'a> {
    fn field<A: MapAccess<'a>>(&mut self, key: &'a str, value: &mut A) -> Result<(), A::Error> {
        self.has_fields = true;
        match key {
            "status" => self.status = next(value)?,
            "error" => self.error = Some(next(value)?).filter(|error| !is_blank(*error)),
            "finish_reason" => self.finish = Finish::of(next(value)?),
            "incomplete_details" => self.finish = Finish::of(next(value)?.get("reason")),
            "promptFeedback" => self.finish = Finish::of_block(next(value)?.get("blockReason")),
            "choices" | "candidates" => value.next_value_seed(Descend(&mut self.choices))?,
            "output" | "message" => value.next_value_seed(Descend(&mut self.answer))?,
            // As an object, it is the format that was asked for.
            "text" => self.answer.is_filled |= next(value)?.name().is_some_and(|it| !it.is_empty()),
            _ => skip(value)?,
        }
        Ok(())
    }

    fn item<A: SeqAccess<'a>>(&mut self, items: &mut A) -> Result<Option<()>, A::Error> {
        self.answer.item(items)
    }

    fn scalar(&mut self) {
        self.answer.scalar();
    }
}
