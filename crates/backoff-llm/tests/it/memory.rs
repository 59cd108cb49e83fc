use backoff_llm::{EventKind, classify_event};

/// A quarter of it is just past a power of two, where a buffer that doubles wastes the most.
const SIZE: usize = 66_000;

/// Where a rule looks, with `@` for the value.
const PLACES: [&str; 16] = [
    "@",
    r#"{"unknown":@}"#,
    r#"{"type":@}"#,
    r#"{"delta":@}"#,
    r#"{"message":@,"type":"error"}"#,
    r#"{"item":{"a":@}}"#,
    r#"{"response":{"output":@}}"#,
    r#"{"choices":@}"#,
    r#"{"choices":[{"delta":{"content":@}}]}"#,
    r#"{"choices":[{"finish_reason":@}]}"#,
    r#"{"candidates":[{"content":{"parts":[{"text":@}]}}]}"#,
    r#"{"x_groq":{"error":@}}"#,
    r#"{"error":@}"#,
    r#"{"error":{"code":@}}"#,
    r#"{"error":{"message":@}}"#,
    r#"{"error":{"details":[{"violations":@}]}}"#,
];

#[test]
fn judging_takes_at_most_twice_the_event_whatever_its_shape() {
    let many = |unit: &str| unit.repeat(SIZE / unit.len());
    let shapes = [
        format!("[{}0]", many("0,")),
        format!("[{}{{}}]", many("{},  ")),
        format!(r#"{{{}"":0}}"#, many(r#""a":[],"#)),
        format!(r#""{}""#, many("a")),
        format!(r#""{}""#, many(r"a\n")),
        format!(r#"{{"{}":0}}"#, many(r"\t")),
        "[".repeat(SIZE / 2) + &"]".repeat(SIZE / 2),
        many("["),
        "[".repeat(SIZE / 4) + &"]".repeat(SIZE / 4) + &" ".repeat(SIZE / 2 + 99),
    ];
    for place in PLACES {
        for (number, shape) in shapes.iter().enumerate() {
            let event = place.replace('@', shape);
            let peak = allocation_counter::measure(|| _ = classify_event("", &event)).bytes_max;
            assert!(
                peak <= 2 * event.len() as u64,
                "{peak} bytes for shape {number} in {place}"
            );
        }
    }
}

#[test]
fn a_long_event_that_is_over_a_quarter_opening_brackets_is_not_read() {
    let is_read = |brackets: usize, length: usize| {
        let start = format!(
            r#"{{"done":true,"response":"{}"}}"#,
            "[".repeat(brackets - 1)
        );
        classify_event("", &format!("{start:length$}")) == EventKind::End
    };
    assert!(is_read(2000, 8000) && !is_read(2001, 8000));
    assert!(is_read(2000, 4096) && !is_read(2000, 4097));
}

#[test]
fn long_text_is_not_copied() {
    let text = format!(r#""{}""#, r"a\n".repeat(SIZE));
    for place in [
        r#"{"type":"response.output_text.delta","delta":@}"#,
        r#"{"type":"error","message":@}"#,
        r#"{"response":@}"#,
        r#"{"text":@}"#,
    ] {
        let event = place.replace('@', &text);
        let peak = allocation_counter::measure(|| _ = classify_event("", &event)).bytes_max;
        assert!(peak < SIZE as u64, "{peak} bytes for {place}");
    }
}
