//! Every call that the gateway makes upstream, failed in turn.

use std::num::NonZeroUsize;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde_json::json;
use tabtape::conformance::{Api, Reading};
use tabtape::fake::{Cassettes, Injected, Options, Protocol, Route};
use tabtape::replay::Fault;

use super::caller::{Form, until};
use super::rig::{Answer, PROTOCOLS, Rig, Tally, stride_asked};

/// Longer than the JSON reply of any step but the catalogue, and than a join's snapshot.
const BYTES_SWEPT: usize = 1000;
const STATUSES: [u16; 15] =
    [204, 301, 307, 400, 401, 403, 404, 409, 413, 429, 492, 499, 500, 502, 504];

/// How a step goes wrong.
#[derive(Clone, Debug)]
enum Failure {
    /// Each time.
    Always(Fault),
    /// The first time, with this cassette's reply.
    Once(String),
}

fn steps(protocol: Protocol) -> Vec<Route> {
    use Route::*;
    let own: &[_] = match protocol {
        Protocol::V1 => &[Completion, Stop],
        Protocol::V3 => &[Join, Submit, Cancel],
    };
    [&[SignKey, Catalogue, PanelSession, PanelData, Presign, Put, CompleteUpload, Usage], own]
        .concat()
}

fn failures() -> Vec<Failure> {
    let cassettes = Cassettes::builtin();
    let refusals = cassettes.names().filter(|name| name.starts_with("error-"));
    let once = refusals.chain(["redirect-elsewhere"]).map(|name| Failure::Once(name.into()));
    let statuses = STATUSES.map(|status| Fault::Status(status.try_into().unwrap()));
    let others = [Fault::BadGzip, Fault::Rechunk(NonZeroUsize::MIN)];
    let cuts = (0..BYTES_SWEPT).flat_map(|at| [Fault::Cut(at), Fault::End(at)]);
    let stalls = [0, 5].map(Fault::Stall);
    match stride_asked() {
        Some(stride) => {
            // A reply of single bytes gets one each time round the run queue. So it goes last,
            // when thousands of other cases are no longer being started.
            let faults = stalls.into_iter().chain(statuses).chain(cuts.step_by(stride | 1));
            once.chain(faults.chain(others).map(Failure::Always)).collect()
        }
        None => {
            let faults = [Fault::Status(http::StatusCode::INTERNAL_SERVER_ERROR), Fault::End(5)];
            let echo = Failure::Once("error-401-echo".into());
            faults.into_iter().chain([Fault::Cut(5)]).map(Failure::Always).chain([echo]).collect()
        }
    }
}

#[tokio::test]
async fn a_failed_step_gives_the_whole_answer_or_an_error() {
    let (failures, mut tally) = (failures(), Tally::default());
    let routes = PROTOCOLS.map(|protocol| steps(protocol).into_iter().map(move |r| (protocol, r)));
    let routes = Vec::from_iter(routes.into_iter().flatten());
    let cases = failures.iter().flat_map(|failure| routes.iter().map(move |step| (step, failure)));
    // A sample asks each case in one form, and a full sweep in all.
    let forms = if stride_asked().is_some() { Form::COUNT } else { 1 };
    let cases = cases.flat_map(|case| std::iter::repeat_n(case, forms));
    let mut outcomes = stream::iter(cases.zip(0..))
        .map(|((&(protocol, route), failure), index)| async move {
            let form = Form::nth(index);
            let outcome = fail(protocol, route, failure, form).await;
            (format!("{protocol} {route}"), format!("{failure:?} and {form:?}"), outcome)
        })
        .buffer_unordered(if forms == 1 { 32 } else { 600 });
    while let Some((step, case, outcome)) = outcomes.next().await {
        tally.add(&step, case, outcome);
    }
    tally.conclude();
}

async fn fail(
    protocol: Protocol,
    route: Route,
    failure: &Failure,
    form: Form,
) -> anyhow::Result<Reading> {
    let mut options = Options::default();
    if let Failure::Always(fault) = *failure {
        options.faults.push(Injected { route: Some(route), fault });
    }
    let rig = Rig::start(protocol, options, |_, upstream| {
        if let Failure::Always(Fault::Stall(_)) = failure {
            upstream.silence = Duration::from_secs(1);
        }
    });
    let rig = rig.await;
    if let Failure::Once(cassette) = failure {
        rig.fake.queue(route, &[cassette])?;
    }
    // Some steps are only taken after a turn has failed.
    let (tape, right) = match route {
        Route::Stop | Route::Cancel => ("cut", None),
        Route::Usage => ("error-492", None),
        _ => ("plain", Some(Answer::count())),
    };
    let mut request = rig.post(form, &with_image(form, &format!("tape:{tape}/step")));
    if route == Route::PanelData {
        request = request.header("x-brain-conversation-id", "bound");
    }
    let reading = rig.judge(form, request, "step", right.as_ref()).await?;

    let was_called =
        |routes: &[Route]| rig.fake.all_traffic().iter().any(|seen| routes.contains(&seen.route));
    until("the step was taken", || was_called(&[route])).await?;
    if reading.error.is_some() && rig.turns("step") == 1 {
        until("the failed turn was stopped", || was_called(&[Route::Stop, Route::Cancel])).await?;
    }
    if reading.error.is_none() {
        let prompts = rig.fake.traffic("step").into_iter().filter_map(|seen| seen.prompt);
        let uploads = prompts.last().map(|prompt| prompt.uploads).unwrap_or_default();
        anyhow::ensure!(matches!(&uploads[..], [image] if image.bytes == "png"), "a lost image");
    }
    Ok(reading)
}

fn with_image(form: Form, text: &str) -> serde_json::Value {
    let (data, mut body) = ("cG5n", form.body(""));
    let url = format!("data:image/png;base64,{data}");
    let source = json!({"type": "base64", "media_type": "image/png", "data": data});
    let (list, kind, image) = match form.api {
        Api::Chat => ("messages", "text", json!({"type": "image_url", "image_url": {"url": url}})),
        Api::Responses => ("input", "input_text", json!({"type": "input_image", "image_url": url})),
        Api::Messages => ("messages", "text", json!({"type": "image", "source": source})),
    };
    body[list][0]["content"] = json!([image, {"type": kind, "text": text}]);
    body
}
