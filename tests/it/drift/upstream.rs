//! The two upstreams that every verdict must hold against, and a model for the mock.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tabtape::app::capture::{self, Flow};
use tabtape::fake::{self, Fake};
use tabtape::tabbit::{Config, Login, SignKeys};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::middlebox::{Layer, Middlebox};
use crate::mock::{self, Answer, Mock, Prompt, Question};

/// No healthy stream is silent this long, however loaded the machine.
pub const PATIENT: Duration = Duration::from_secs(60);

pub struct Upstream {
    pub url: String,
    pub cookie: String,
    pub sign_key: String,
    _server: Box<dyn Any>,
}

/// What the mock's model takes in.
#[derive(Clone, Copy)]
pub struct Mind {
    /// How much of an attachment it reads, from its start.
    pub reads_bytes: usize,
    pub recalls_turns: usize,
    pub recalls_attachments: bool,
    pub calls_tools: bool,
    /// What it thinks before each answer.
    pub reasoning: &'static str,
}

pub const SOUND_MIND: Mind = Mind {
    reads_bytes: usize::MAX,
    recalls_turns: usize::MAX,
    recalls_attachments: true,
    calls_tools: true,
    reasoning: "",
};

impl Upstream {
    pub async fn fake() -> Self {
        let fake =
            Fake::start(fake::Options { journal: false, ..Default::default() }).await.unwrap();
        Self {
            url: fake.url().into(),
            cookie: fake.cookie(),
            sign_key: fake.sign_key(),
            _server: Box::new(fake),
        }
    }

    pub async fn mock(options: mock::Options) -> Self {
        let mock = Mock::start(options).await;
        Self {
            url: mock.url.clone(),
            cookie: mock::cookie(),
            sign_key: mock::SIGN_KEY.into(),
            _server: Box::new(mock),
        }
    }

    /// Captures `flows` in this process, through `layer`.
    pub async fn capture(&self, layer: Layer, flows: &[Flow], silence: Duration) -> TempDir {
        let middlebox = Middlebox::before(self, layer);
        let login = Login {
            origin: middlebox.url.parse().unwrap(),
            cookie: self.cookie.parse().unwrap(),
            version: Default::default(),
        };
        let config = Config { silence, ..Config::new(Arc::new(login), SignKeys::default()) };
        let folder = tempfile::tempdir().unwrap();
        let never = CancellationToken::new();
        let account = capture::account_with(config);
        capture::record(account, flows, folder.path(), &never, |_| {}).await.unwrap();
        folder
    }

    /// This upstream as it looks through `layer`.
    pub fn through(self, layer: Layer) -> Self {
        let middlebox = Middlebox::before(&self, layer);
        Self { url: middlebox.url.clone(), _server: Box::new((middlebox, self._server)), ..self }
    }
}

impl Mind {
    pub fn options(self) -> mock::Options {
        let model = move |question: &Question| Answer {
            reasoning: Answer::saying(self.reasoning).text,
            ..Answer::saying(&self.answer(question))
        };
        mock::Options { model: Arc::new(model), ..Default::default() }
    }

    fn answer(self, Question { prompt, earlier }: &Question) -> String {
        let asks = |words| prompt.content.contains(words);
        let count =
            |last: u32| Vec::from_iter((1..=last).map(|number| number.to_string())).join(", ");
        let mut words = self.words_in(prompt, true);
        for turn in earlier.iter().rev().take(self.recalls_turns) {
            words.extend(self.words_in(&turn.prompt, self.recalls_attachments));
        }
        if asks("Reply only OK") {
            "OK".into()
        } else if asks("sunny") {
            "Paris is sunny today.".into()
        } else if asks("Paris") && self.calls_tools {
            let call = r#"{"name": "get_weather", "arguments": {"city": "Paris"}}"#;
            format!("Let me look.\n<dsh_function_call>{call}</dsh_function_call>")
        } else if asks("two thousand") {
            count(100)
        } else if asks("Count from one to thirty") {
            format!("Here you go, up to 30: {}. {}", count(30), words.join(" "))
        } else {
            format!("I found: {}", words.join(", "))
        }
    }

    /// The codewords in a prompt, and the colour of its images.
    fn words_in(self, prompt: &Prompt, with_attachments: bool) -> Vec<String> {
        let mut text = prompt.content.clone();
        for file in prompt.attachments.iter().filter(|_| with_attachments && self.reads_bytes > 0) {
            if file.content_type.starts_with("image/") {
                text += "\nCODEWORD: Red\n";
            } else {
                text +=
                    &String::from_utf8_lossy(&file.bytes[..file.bytes.len().min(self.reads_bytes)]);
            }
        }
        text.lines().filter_map(|line| Some(line.split_once("CODEWORD: ")?.1.into())).collect()
    }
}

/// The text of every file in `folder`, with its name.
pub fn files(folder: &Path) -> Vec<(String, String)> {
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let entry = entry.unwrap();
        (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap())
    };
    folder.read_dir().unwrap().map(read).collect()
}
