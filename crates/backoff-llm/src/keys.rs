//! What a key looks like. A client's default headers, or a later layer, may send one that the
//! request does not show.

use backoff_http::Secrets;

/// How keys begin that `-` and `_` may break into runs too short to look random.
const KEY_PREFIXES: [&str; 3] = ["sk-", "sk_", "AIza"];

/// How the word before a credential ends.
const KEY_LABELS: &str = "key token secret password credential credentials authorization bearer";

/// What may stand between a label and its value.
const FILLERS: &str = "is was value provided given supplied received";

/// Words before something that is as random as a key, and is needed to report a problem.
const ID_LABELS: &str = "id request model deployment organization project";

/// How such things begin, before a `-` or a `_`.
const ID_PREFIXES: &str = "req request org proj msg resp chatcmpl cmpl gen call toolu file ftjob \
    batch run thread asst sesn sevt";

/// `text`, with `[key]` in place of the request's `secrets`, and of any word that looks like a key.
///
/// A word does if it starts with `sk-` or `AIza`, if it follows a word such as "key" or "bearer" and is no
/// ordinary one, or if it is long and random and is not marked as an id.
///
/// ```
/// use backoff_llm::{Secrets, hide_keys};
///
/// let text = "Key 4f9c2e7a1b may not use gpt-4o-2024-08-06 (req_011CbcRdccocyfM6EjMahMvQ).";
/// let hidden = "Key [key] may not use gpt-4o-2024-08-06 (req_011CbcRdccocyfM6EjMahMvQ).";
/// assert_eq!(hide_keys(text, &Secrets::default()), hidden);
/// ```
///
#[doc = include_str!("keys.md")]
#[must_use]
pub fn hide_keys(text: &str, secrets: &Secrets) -> String {
    let text = secrets.hide(text);
    let (mut shown, mut rest, mut label) = (String::new(), text.as_str(), "");
    while !rest.is_empty() {
        let (gap, after) = rest.split_at(gap_bytes(rest));
        let run = after.split(|it| !is_in_word(it)).next().unwrap_or(after);
        let word = run.trim_end_matches('.');
        if gap.contains(['.', ',', ';']) || shown.ends_with("[key") {
            label = "";
        }
        shown.push_str(gap);
        shown.push_str(if is_key(label, word) {
            Secrets::MASK
        } else {
            word
        });
        if !is_any(word, FILLERS) {
            label = word;
        }
        rest = &after[word.len()..];
    }
    shown
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-_.+/%~".contains(letter)
}

/// Where the next word starts. JSON's escapes are no part of one, so JSON stays valid.
fn gap_bytes(text: &str) -> usize {
    let mut escaped_until = 0;
    let start = text.char_indices().find(|(at, letter)| {
        if *letter == '\\' && *at >= escaped_until {
            let is_code = text[at + 1..].starts_with('u');
            escaped_until = at + if is_code { r"\u0000" } else { r"\n" }.len();
        }
        *at >= escaped_until && letter.is_ascii_alphanumeric()
    });
    start.map_or(text.len(), |(at, _)| at)
}

fn is_key(label: &str, word: &str) -> bool {
    let prefix = word.split_once(['-', '_']).map_or("", |(prefix, _)| prefix);
    let names_key = |end: &str| {
        let start = label.len().saturating_sub(end.len());
        label[start..].eq_ignore_ascii_case(end)
    };
    let is_id = is_any(prefix, ID_PREFIXES)
        || is_any(label.rsplit(['-', '_']).next().unwrap_or(label), ID_LABELS)
        || label.ends_with("Id")
        || label.ends_with("ID");
    (KEY_PREFIXES.iter().any(|it| word.starts_with(it)) && word.len() >= 12)
        || (KEY_LABELS.split(' ').any(names_key) && is_unusual(word))
        || (!is_id && is_random(word))
}

fn is_any(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

/// Whether it is neither prose, a count nor a field's name.
fn is_unusual(word: &str) -> bool {
    let has_letter = count(word, u8::is_ascii_alphabetic) > 0;
    let is_mixed = has_letter && count(word, u8::is_ascii_digit) > 0;
    let is_compound = word.contains('-') || count(word, u8::is_ascii_uppercase) > 2;
    word.len() >= 24 || (word.len() >= 12 && is_compound) || (word.len() >= 8 && is_mixed)
}

/// Names, a model's among them, are made of short runs or of whole words.
fn is_random(word: &str) -> bool {
    let letters = || word.bytes().filter(u8::is_ascii_alphanumeric);
    let class = |letter: u8| (letter.is_ascii_digit(), letter.is_ascii_uppercase());
    let pairs = letters().zip(letters().skip(1));
    let changes = pairs.filter(|(a, b)| class(*a) != class(*b)).count();
    let length = letters().count();
    let is_hex = length >= 32 && count(word, u8::is_ascii_hexdigit) == length && changes > 0;
    let mut runs = word.split(|it: char| !it.is_ascii_alphanumeric());
    is_hex || (length >= 24 && changes * 5 >= length * 2) || runs.any(is_random_run)
}

fn is_random_run(run: &str) -> bool {
    let (digits, small) = (
        count(run, u8::is_ascii_digit),
        count(run, u8::is_ascii_lowercase),
    );
    let variety = || {
        (b'a'..=b'z')
            .filter(|it| run.as_bytes().contains(it))
            .count()
    };
    match run.len() {
        ..16 => false,
        length if (3..length).contains(&digits) => true,
        16..20 => false,
        // No word is this long, and `CamelCase` has few capitals.
        length => small * 4 < length * 3 || (small + digits == length && variety() >= 10),
    }
}

fn count(word: &str, is_counted: fn(&u8) -> bool) -> usize {
    word.bytes().filter(is_counted).count()
}
