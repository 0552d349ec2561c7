//! Many clients of one gateway, each with words of its own: prompt, slow, stalled and vanishing.

use std::time::Duration;

use anyhow::{Context, ensure};
use futures_util::future::try_join_all;
use tabtape::fake::{Fake, Hold, Plan, Turn};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpSocket, TcpStream};

use super::caller::{API_KEY, Form, HANG, until};

#[derive(Clone, Copy)]
pub struct Crowd<'a> {
    pub fake: &'a Fake,
    /// The gateway's origin.
    pub url: &'a str,
    pub client: &'a reqwest::Client,
}

/// One client, and the answer that the fake has for it alone.
pub struct Member<'a> {
    crowd: Crowd<'a>,
    form: Form,
    nonce: String,
    words: Vec<String>,
}

impl<'a> Crowd<'a> {
    /// A client whose answer is `count` words of `width` bytes, and otherwise like `turn`.
    pub fn member(
        self,
        id: usize,
        form: Form,
        [count, width]: [usize; 2],
        turn: Turn,
    ) -> Member<'a> {
        let word = |index| format!("c{id}w{index};") + &"-".repeat(width);
        let (nonce, words) = (format!("c{id}"), Vec::from_iter((0..count).map(word)));
        let turns = vec![Turn { say: Turn::say(&words).say, ..turn }];
        self.fake.plan(&nonce, Plan { turns, ..Plan::default() }).expect("it names no cassette");
        Member { crowd: self, form, nonce, words }
    }

    /// Opens `size` streams and calls `at_peak` while all are part-way through their answers.
    /// Then every fourth client vanishes, and the others must each get their own words.
    pub async fn rush(self, size: usize, at_peak: impl FnOnce()) -> anyhow::Result<()> {
        let held = || Turn { hold: Some(Hold::AfterText), ..Turn::default() };
        let members = (0..size).map(|id| self.member(id, Form::nth(id % 3), [20, 0], held()));
        let members = Vec::from_iter(members);
        let opened = tokio::time::timeout(HANG, try_join_all(members.iter().map(Member::open)));
        let opened = opened.await.context("the streams never all opened")??;
        ensure!(self.fake.active_turns() == size, "the turns did not run at once");
        at_peak();

        let staying = members.iter().zip(opened).enumerate().filter(|(id, _)| id % 4 > 0);
        let ends = staying.map(|(_, (member, (reply, start)))| {
            self.fake.release(&member.nonce);
            member.finish(reply, start, Duration::ZERO)
        });
        tokio::time::timeout(HANG, try_join_all(ends)).await.context("a stream never ended")??;
        until("the vanished clients' turns were stopped", || self.fake.active_turns() == 0).await
    }
}

impl Member<'_> {
    /// Asks, and reads as far as its first word.
    pub async fn open(&self) -> anyhow::Result<(reqwest::Response, Vec<u8>)> {
        let Crowd { url, client, .. } = self.crowd;
        let (mut reply, mut start) =
            (self.form.post(client, url, &self.body()).send().await?, vec![]);
        while memchr::memmem::find(&start, b"w0;").is_none() {
            let chunk = reply.chunk().await?;
            start.extend(chunk.with_context(|| String::from_utf8_lossy(&start).into_owned())?);
        }
        Ok((reply, start))
    }

    /// Reads the rest, waiting for `pace` after each kilobyte, and checks every word.
    pub async fn finish(
        &self,
        mut reply: reqwest::Response,
        mut body: Vec<u8>,
        pace: Duration,
    ) -> anyhow::Result<()> {
        while let Some(chunk) = reply.chunk().await? {
            body.extend_from_slice(&chunk);
            if !pace.is_zero() {
                tokio::time::sleep(pace.mul_f64(chunk.len() as f64 / 1e3)).await;
            }
        }
        let reading = self.form.read(reply.status().as_u16(), &body)?;
        ensure!(reading.error.is_none(), "{} failed: {:?}", self.nonce, reading.error);
        ensure!(reading.text == self.words.concat(), "{} got {:.200}", self.nonce, reading.text);
        Ok(())
    }

    /// Asks, and never reads. The connection stays open for as long as the result is kept.
    pub async fn stall(&self) -> anyhow::Result<TcpStream> {
        let socket = TcpSocket::new_v4()?;
        socket.set_recv_buffer_size(4096)?;
        let mut stream =
            socket.connect(self.crowd.url.trim_start_matches("http://").parse()?).await?;
        let (path, body) = (self.form.api.path(), self.body().to_string());
        let head =
            format!("host: gateway\r\nx-api-key: {API_KEY}\r\ncontent-length: {}", body.len());
        stream
            .write_all(format!("POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())
            .await?;
        Ok(stream)
    }

    fn body(&self) -> serde_json::Value {
        let mut body = self.form.body(&format!("tape:plain/{}", self.nonce));
        // Long answers would take all of a soak to fill the store of responses, and look like a leak.
        body["store"] = (self.words.len() < 100).into();
        body
    }
}
