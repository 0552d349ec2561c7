//! Two proxies, one on each side of a gateway, that rewrite what passes through them.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, ExitCode, Stdio};
use std::sync::OnceLock;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use http::{HeaderMap, HeaderName, Request, Response};
use http_body_util::StreamBody;
use hyper::body::{Frame, Incoming};
use regex::bytes::Regex;
use serde::Deserialize;
use tabtape::net::{self, BoxError};
use tokio_util::sync::CancellationToken;

/// The arguments are this flag, a fault's name and the gateway's command.
pub const FLAG: &str = "--wrap-with-fault";

/// Replaces each match of `find` by `put`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    on: Place,
    #[serde(default)]
    find: String,
    #[serde(default)]
    put: String,
    /// Does this instead.
    how: Option<Trick>,
}

/// A request is edited as one text, head and body. A response's head, each of its chunks and its
/// end (as empty text) are edited one by one.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    ClientRequest,
    ClientResponse,
    TabbitRequest,
    TabbitResponse,
    TabbitResponseEnd,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Trick {
    /// Decodes each chunk as if it were whole text.
    DecodeAlone,
    /// Puts the first match ever seen in place of every later one.
    ReuseFirst,
    /// Sends nothing until the end.
    Buffer,
    /// Ends the process at a match.
    Crash,
    /// Follows a match with more spaces than the harness reads.
    Flood,
}

struct Rewrite {
    edit: Edit,
    find: Regex,
    first: OnceLock<Vec<u8>>,
}

pub struct Wrapper {
    rewrites: &'static [Rewrite],
    command: Vec<String>,
}

impl Wrapper {
    pub fn from_arguments() -> Option<Self> {
        let mut arguments = std::env::args().skip(1);
        let name = arguments.next().filter(|flag| flag == FLAG).and(arguments.next())?;
        let edits = super::faults()
            .into_iter()
            .filter(|fault| fault.name == name)
            .flat_map(|fault| fault.edits);
        let rewrites = edits.map(|edit| Rewrite {
            find: Regex::new(&edit.find).unwrap(),
            edit,
            first: OnceLock::new(),
        });
        Some(Self { rewrites: Vec::from_iter(rewrites).leak(), command: arguments.collect() })
    }

    pub async fn run(mut self) -> ExitCode {
        let upstream = self.command.iter().position(|word| word == "--upstream").unwrap() + 1;
        self.command[upstream] =
            self.proxy(&self.command[upstream], [Place::TabbitRequest, Place::TabbitResponse]);
        let mut gateway = Command::new(&self.command[0])
            .args(&self.command[1..])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let announcement =
            BufReader::new(gateway.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = announcement.trim_start_matches("listening on ");
        println!("listening on {}", self.proxy(url, [Place::ClientRequest, Place::ClientResponse]));
        gateway.wait().unwrap();
        ExitCode::FAILURE
    }

    /// Starts a proxy to `origin`, and returns its URL.
    fn proxy(&self, origin: &str, places: [Place; 2]) -> String {
        let listener = net::server::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let client = net::client::builder(&origin.parse().unwrap()).build().unwrap();
        let proxy: &'static _ = Box::leak(Box::new(Proxy {
            client,
            origin: origin.to_owned(),
            places,
            rewrites: self.rewrites,
        }));
        let handle =
            move |request| async move { proxy.forward(request).await.map_err(io::Error::other) };
        tokio::spawn(net::server::serve(listener, CancellationToken::new(), handle));
        url
    }
}

struct Proxy {
    client: reqwest::Client,
    origin: String,
    /// Those of the request and of the response.
    places: [Place; 2],
    rewrites: &'static [Rewrite],
}

type Body = StreamBody<BoxStream<'static, Result<Frame<Bytes>, reqwest::Error>>>;

impl Proxy {
    async fn forward(
        &'static self,
        request: Request<Incoming>,
    ) -> Result<Response<Body>, BoxError> {
        let ([on_request, on_response], (head, body)) = (self.places, request.into_parts());
        let text = [
            head_text(&format!("{} {}", head.method, head.uri), &head.headers).as_bytes(),
            &net::read_body(body, usize::MAX).await?,
        ]
        .concat();
        let text = String::from_utf8(self.rewrite(on_request, &text).into())?;
        let (line, headers, body) = parse(&text)?;
        let (method, path) = line.split_once(' ').ok_or("no path")?;
        let request = self.client.request(method.parse()?, format!("{}{path}", self.origin));
        let reply = request.headers(headers).body(body.to_owned()).send().await?;

        let head = self
            .rewrite(on_response, head_text(reply.status().as_str(), reply.headers()).as_bytes());
        let (status, headers, _) = parse(str::from_utf8(&head)?)?;
        let is_stream = headers
            .get("content-type")
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        let end = (is_stream && on_response == Place::TabbitResponse)
            .then(|| Ok(self.rewrite(Place::TabbitResponseEnd, b"")));
        let mut chunks = reply
            .bytes_stream()
            .map_ok(move |chunk| self.rewrite(on_response, &chunk))
            .chain(stream::iter(end))
            .boxed();
        if self.rewrites.iter().any(|rewrite| {
            rewrite.edit.on == on_response && rewrite.edit.how == Some(Trick::Buffer)
        }) {
            chunks = stream::iter(chunks.collect::<Vec<_>>().await).boxed();
        }
        let mut response = Response::new(StreamBody::new(chunks.map_ok(Frame::data).boxed()));
        (*response.status_mut(), *response.headers_mut()) = (status.parse()?, headers);
        Ok(response)
    }

    fn rewrite(&self, place: Place, text: &[u8]) -> Bytes {
        let rewrites = self.rewrites.iter().filter(|rewrite| rewrite.edit.on == place);
        let apply = |text: Vec<u8>, Rewrite { edit, find, first }: &Rewrite| match edit.how {
            None => find.replace_all(&text, edit.put.as_bytes()).into_owned(),
            Some(Trick::DecodeAlone) => String::from_utf8_lossy(&text).into_owned().into_bytes(),
            Some(Trick::ReuseFirst) => {
                let reuse = |found: &regex::bytes::Captures| {
                    first.get_or_init(|| found[0].to_vec()).clone()
                };
                find.replace_all(&text, reuse).into_owned()
            }
            Some(Trick::Crash) if find.is_match(&text) => {
                eprintln!("fatal: seeded crash");
                std::process::exit(70)
            }
            Some(Trick::Flood) if find.is_match(&text) => [text, vec![b' '; 32 << 20]].concat(),
            Some(Trick::Buffer | Trick::Crash | Trick::Flood) => text,
        };
        rewrites.fold(text.to_vec(), apply).into()
    }
}

/// The framing headers are left out, since an edit may change the length.
fn head_text(line: &str, headers: &HeaderMap) -> String {
    let kept = headers
        .iter()
        .filter(|(name, _)| !["content-length", "transfer-encoding"].contains(&name.as_str()));
    let lines = kept
        .map(|(name, value)| format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes())));
    format!("{line}\n{}\n", String::from_iter(lines))
}

fn parse(text: &str) -> Result<(&str, HeaderMap, &str), BoxError> {
    let (head, body) = text.split_once("\n\n").ok_or("no blank line")?;
    let mut headers = HeaderMap::new();
    for (name, value) in head.lines().skip(1).filter_map(|line| line.split_once(": ")) {
        headers.append(HeaderName::try_from(name)?, value.parse()?);
    }
    Ok((head.lines().next().unwrap_or_default(), headers, body))
}
