//! The usage that providers report. Each case is an answer, or the events of one, a line each.

use backoff_llm::TokenCount;

#[test]
fn usage_is_read_in_each_providers_form() {
    for (lines, expected) in [
        (
            r#"{"usage": {"prompt_tokens": 9, "completion_tokens": 12, "total_tokens": 21}}"#,
            Some(21),
        ),
        (
            r#"{"usage": {"prompt_tokens": 9, "completion_tokens": 12}}"#,
            Some(21),
        ),
        (
            r#"{"usage": {"input_tokens": 9, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 5000, "output_tokens": 12}}"#,
            Some(121),
        ),
        (
            r#"{"usageMetadata": {"promptTokenCount": 9, "totalTokenCount": 40}}"#,
            Some(40),
        ),
        (
            r#"{"usage": {"inputTokens": 9, "outputTokens": 12, "totalTokens": 21}}"#,
            Some(21),
        ),
        (
            r#"{"response": "Hi", "done": true, "prompt_eval_count": 9, "eval_count": 12}"#,
            Some(21),
        ),
        (
            r#"{"type": "response.completed", "response": {"usage": {"total_tokens": 21}}}"#,
            Some(21),
        ),
        (
            "{\"usage\": null}\n{\"usage\": {\"total_tokens\": 21}}\n[DONE]",
            Some(21),
        ),
        (
            r#"{"message": {"usage": {"input_tokens": 9, "output_tokens": 1}}}
            {"usage": {"input_tokens": 0, "output_tokens": 12}}"#,
            Some(21),
        ),
        (
            r#"{"usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}}"#,
            None,
        ),
        (r#"{"usage": {"total_tokens": -5}}"#, None),
        (r#"{"message": "no", "usage": "much"}"#, None),
        (r#"{"usage": {"total_tokens": 21}, "choices": ["#, None),
    ] {
        let mut count = TokenCount::default();
        let latest = lines
            .lines()
            .fold(None, |it, line| count.read(line.as_bytes()).or(it));
        assert_eq!(latest, expected, "{lines}");
    }
}
