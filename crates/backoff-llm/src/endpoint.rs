//! What a POST to a model provider does, as far as its path says.

/// The ends of the names of what a provider stores, or runs in the background.
const STORED: &[&str] = &[
    "assistants",
    "batches",
    "cachedcontents",
    "containers",
    "conversations",
    "datasets",
    "evals",
    "files",
    "finetunes",
    "job",
    "jobs",
    "runs",
    "sessions",
    "stores",
    "threads",
    "uploads",
    "videos",
    // Gemini's and Bedrock's verbs that start a job.
    "asyncbatchembedcontent",
    "asyncinvoke",
    "batchgeneratecontent",
    "longrunning",
];

/// Parts of the names under which a model is asked for an answer.
const INFERENCE: &[&str] = &[
    "chat",
    "classif",
    "completion",
    "converse",
    "edits",
    "embed",
    "generat",
    "infer",
    "infill",
    "interactions",
    "invocations",
    "invoke",
    "messages",
    "moderation",
    "ocr",
    "predict",
    "rerank",
    "responses",
    "score",
    "speech",
    "tokenize",
    "tokens",
    "transcri",
    "translat",
    "variations",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Endpoint {
    /// It answers, and leaves nothing that a second request would double.
    Inference,
    /// It creates something, or adds to what was created.
    Stored,
    Unknown,
}

impl Endpoint {
    pub(crate) fn of(path: &str) -> Self {
        // What precedes the API's version is a gateway's own.
        let segments = path.rsplit(['/', ':']).filter(|it| !it.is_empty());
        let mut names = segments.take_while(|it| !is_version(it)).map(letters);
        // A server that is asked at its root does only one thing.
        let Some(last) = names.next() else {
            return Self::Inference;
        };
        // An earlier segment may be a name that the user chose, so only the whole of it counts.
        if STORED.iter().any(|it| last.ends_with(it)) || names.any(|it| STORED.contains(&&*it)) {
            Self::Stored
        } else if INFERENCE.iter().any(|it| last.contains(it)) {
            Self::Inference
        } else {
            Self::Unknown
        }
    }
}

fn is_version(segment: &str) -> bool {
    matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..])
}

/// Providers join the same words with `_`, `-` or capitals.
fn letters(segment: &str) -> String {
    segment.replace(['-', '_'], "").to_ascii_lowercase()
}
