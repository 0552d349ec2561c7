//! Drives the flows with our own client, and keeps their traffic whatever comes of them.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Account, Flow, FlowError, Step};
use crate::cassette::Exchange;
use crate::replay::Recorder;
use crate::tabbit::{self, Call, Client, Config, Measured, Proof, Protocol};

/// Longer than the 40 seconds that the refusal of a long prompt is reported to take.
const SILENCE: Duration = Duration::from_secs(90);

/// Runs flows, one at a time.
pub struct Driver {
    pub(super) client: Client,
    pub(super) account: Account,
    recorder: Recorder,
    /// What the model has written during this step, as far as it got.
    pub(super) answers: Vec<String>,
    /// What the flows so far have shown of the model.
    pub measured: Measured,
}

/// What came of one step of a flow.
#[derive(Clone, Debug)]
pub struct StepRun {
    /// Every exchange, decompressed and not redacted.
    pub traffic: Vec<Exchange>,
    /// What the model wrote in each turn.
    pub answers: Vec<String>,
    pub outcome: Result<(), FlowError>,
}

impl Driver {
    pub fn new(mut account: Account) -> Self {
        let recorder = Recorder::in_memory();
        account.config = Config {
            tap: Some(Arc::new(recorder.clone())),
            silence: account.config.silence.min(SILENCE),
            ..account.config
        };
        let client = Client::new(account.config.clone());
        Self { client, account, recorder, answers: Vec::new(), measured: Measured::default() }
    }

    /// Runs the steps of `flow` in order. One that fails ends the flow, unless it only misread a
    /// reply: the other protocol's traffic is then worth having.
    pub async fn run(&mut self, flow: Flow) -> Vec<StepRun> {
        let mut runs = Vec::new();
        for step in flow.steps() {
            let outcome = Box::pin(self.drive(flow, step)).await;
            let goes_on = outcome.as_ref().err().is_none_or(FlowError::is_misread);
            runs.push(self.settle(outcome).await);
            if !goes_on {
                break;
            }
        }
        runs
    }

    /// Gets `path`. Whatever Tabbit answers is an answer, unless it is fatal.
    pub(super) async fn get(&mut self, path: &str) -> StepRun {
        let outcome = match self.fetch(&Call::get(path, Proof::Fingerprint)).await {
            Err(error @ FlowError::Tabbit(tabbit::Error::Refused(_))) if !error.is_fatal() => {
                Ok(())
            }
            outcome => outcome.map(drop),
        };
        self.settle(outcome).await
    }

    /// Ends a step: waits for stops and the tails of streams, and takes the traffic so far.
    pub async fn settle(&mut self, outcome: Result<(), FlowError>) -> StepRun {
        self.client.close().await;
        let mut traffic = self.recorder.finish().expect("it writes no file").exchanges;
        for exchange in &mut traffic {
            // The client has already failed on a reply that cannot be decoded.
            _ = exchange.response.decompress();
        }
        StepRun { traffic, answers: std::mem::take(&mut self.answers), outcome }
    }

    /// The model that chats go to. Only the user's own choice can be one that costs quota.
    pub async fn model(&self) -> Result<String, FlowError> {
        if let Some(name) = &self.account.model {
            let missing =
                format!("the catalogue has no model {name:?}; see `tabtape account models`");
            let model = self.client.model(name).await?.ok_or(FlowError::Unmet(missing))?;
            return Ok(model.display_name);
        }
        let models = self.client.catalogue().await?;
        let free = models
            .iter()
            .filter(|model| model.model_access_type.as_deref() == Some("free_unlimited"))
            .min_by_key(|model| (model.hidden == Some(true), model.supports_images != Some(true)));
        let missing = "the catalogue has no free_unlimited model; choose one with --model";
        Ok(free.ok_or(FlowError::Unmet(missing.into()))?.display_name.clone())
    }

    async fn drive(&mut self, flow: Flow, Step { protocol, .. }: Step) -> Result<(), FlowError> {
        match flow {
            Flow::User => _ = self.client.account_id().await?,
            Flow::SignKey => self.fetch_key().await?,
            // A client of its own, since this one may answer from its cache.
            Flow::Catalogue => _ = Client::new(self.account.config.clone()).catalogue().await?,
            Flow::Quota => _ = self.client.usage().await?,
            Flow::Panel => self.client.verify_empty(&self.client.create_session().await?).await?,
            Flow::Room => _ = self.client.create_room().await?,
            Flow::CheckInStatus => self.read_check_in().await?,
            Flow::V1 | Flow::V3 => self.count(protocol).await?,
            Flow::Resume => self.resume().await?,
            Flow::Stop | Flow::Cancel => match protocol {
                Protocol::V1 => self.stop().await?,
                Protocol::V3 => self.cancel().await?,
            },
            Flow::Image => self.show_image(protocol).await?,
            Flow::Document => self.show_document(protocol).await?,
            Flow::ToolCall => self.use_tool().await?,
            Flow::Length => self.fill_prompt(protocol).await?,
            Flow::TooLong => self.overfill_prompt(protocol).await?,
            Flow::Attachments => self.measure_attachments().await?,
            Flow::Recall => self.measure_recall().await?,
        }
        Ok(())
    }

    pub(super) async fn fetch(&self, call: &Call) -> Result<Vec<u8>, FlowError> {
        Ok(self.client.send(call).await?.bytes().await?)
    }

    /// Asks even if a key is fixed or cached. An empty reply is one of the legal ones.
    async fn fetch_key(&self) -> Result<(), FlowError> {
        let call = Call::get("/chat/sign-key", Proof::Fingerprint);
        if let [b'<' | b'{', ..] = self.fetch(&call).await?.trim_ascii() {
            let fault = format!("{}: the reply is a web page or JSON, not a key", call.route);
            return Err(tabbit::Error::Protocol(fault).into());
        }
        Ok(())
    }

    async fn read_check_in(&self) -> Result<(), FlowError> {
        #[derive(Deserialize)]
        struct Status {
            #[serde(rename = "results")]
            _results: Vec<IgnoredAny>,
        }
        let path = "/api/commerce/activity/v1/sign-in/status?scene_codes=desktop_pet";
        self.client.json::<Status>(&Call::get(path, Proof::Cookie)).await?;
        Ok(())
    }
}
