//! What an event's name says of it, before its data is looked at.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Named {
    /// It opens the answer, or keeps the connection alive.
    Opening,
    /// It begins or adds to a part of the answer, and may be empty.
    Part,
    /// It closes a part, or reports on the answer, and holds none of it.
    Aside,
    /// Its `delta` says why the answer stopped.
    Stopping,
    /// The same, and it is the end.
    StoppingEnd,
    /// Its `status` may say that the answer failed.
    Status,
    End,
    /// We do not know it, but it is named as end events are.
    LikelyEnd,
    /// A session's turn is over, and its `stop_reason` says how. Another turn may follow.
    Idle,
    /// It tells of an error that the session survives.
    Notice,
    Failure,
    /// Someone asked for the work to stop, so it must not be started again.
    Cancellation,
    /// It has no name.
    Nameless,
    Unknown,
}

/// What a `thing.done` may be about that is less than the whole answer.
const PARTS: &str =
    "step content message item part block tool text audio reasoning thinking delta chunk";

pub(crate) fn meaning(name: &str) -> Named {
    match name {
        "" | "message" | "completion" => Named::Nameless,
        "content_block_delta" | "response.output_text.delta" => Named::Part,

        "message_start"
        | "message-start"
        | "messageStart"
        | "stream-start"
        | "conversation.response.started"
        | "interaction.start" => Named::Opening,
        "content_block_stop"
        | "contentBlockStop"
        | "content-end"
        | "content.stop"
        | "step.stop"
        | "metadata"
        | "session.usage"
        | "session.updated"
        | "session.deleted"
        | "transcription.language" => Named::Aside,
        "message_delta" => Named::Stopping,
        "message-end" => Named::StoppingEnd,
        "interaction.status_update" => Named::Status,

        "message_stop"
        | "messageStop"
        | "stream-end"
        | "response.completed"
        | "response.incomplete"
        | "response.done"
        | "image_generation.completed"
        | "image_edit.completed"
        | "transcript.text.done"
        | "speech.audio.done"
        | "thread.run.completed"
        | "thread.run.incomplete"
        | "thread.run.requires_action"
        | "interaction.completed"
        | "interaction.complete"
        | "conversation.response.done"
        | "session.status_terminated"
        | "transcription.done" => Named::End,
        "done" | "end" | "finish" => Named::LikelyEnd,
        "session.status_idle" => Named::Idle,
        "workflow_run.error" => Named::Notice,

        "error" | "thread.run.failed" | "thread.run.expired" | "conversation.response.error" => {
            Named::Failure
        }
        "thread.run.cancelled" => Named::Cancellation,
        _ if name.ends_with("Exception") => Named::Failure,
        _ => by_ending(name),
    }
}

/// Most names are a subject and what became of it, as in `response.output_item.added`.
fn by_ending(name: &str) -> Named {
    let (subject, ending) = name.rsplit_once('.').unwrap_or(("", name));
    let is_whole = || {
        !subject.is_empty()
            && !subject.contains('.')
            && !subject
                .split('_')
                .any(|word| PARTS.split(' ').any(|part| part == word))
    };
    match ending {
        "delta" | "added" | "start" => Named::Part,
        "ping" | "keepalive" | "keep_alive" | "keep-alive" | "heartbeat" | "rate_limits" => {
            Named::Opening
        }
        "created" | "queued" | "in_progress" if is_whole() || subject.starts_with("thread.") => {
            Named::Opening
        }
        "completed" | "complete" | "done" if is_whole() => Named::LikelyEnd,
        "failed" | "error" if is_whole() => Named::Failure,
        "cancelled" if is_whole() => Named::Cancellation,
        "done"
        | "content_block_start"
        | "content-start"
        | "content-delta"
        | "contentBlockStart"
        | "contentBlockDelta" => Named::Part,
        _ => Named::Unknown,
    }
}
