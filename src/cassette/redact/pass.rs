//! One pass of the redactor over an exchange: it searches each part, edits it, and lists the
//! placeholders.

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue};
use sha2::{Digest, Sha256};

use super::locate::{self, Located, Placeholders, Replacement};
use super::location::{Edited, Location};
use super::names::Name;
use super::search::{Goal, Personal, TrafficPart};
use super::sites::envelope::Side;
use super::summary::Reason;
use super::{Redactor, looks_hidden, views};
use crate::cassette::fields::{self, AsText};
use crate::cassette::placeholder::REPLY;
use crate::cassette::{
    Exchange, Placeholder, Request, Response, SecretKind, checksums, has_media_type,
};

impl Redactor {
    /// Searches each part of `exchange`, and returns those that change.
    pub(super) fn search_all(&mut self, exchange: &Exchange, goal: Goal) -> Vec<Edited> {
        let Exchange { request, response, hidden, .. } = exchange;
        for placeholder in hidden {
            self.secrets.reserve(placeholder.text.as_bytes());
        }
        let reply = self.reply_part(exchange);
        let is_kept = self.rules.compiled().keeps_route(request.url.path());
        let mut search = self.search(goal);
        search.personal = if is_kept { Personal::Keep } else { Personal::Hide };

        let mut parts =
            vec![(Location::Url, Bytes::from(request.url.to_string()), TrafficPart::Url)];
        parts.extend(header_parts(&request.headers, Location::RequestHeader));
        parts.push((
            Location::RequestBody,
            request.body.clone(),
            TrafficPart::Body(&request.headers),
        ));
        parts.extend(header_parts(&response.headers, Location::ReplyHeader));
        parts.push((Location::ReplyBody, response.body(), reply));

        let mut edited = Vec::new();
        for (location, before, part) in parts {
            let is_reply = matches!(location, Location::ReplyHeader(..) | Location::ReplyBody);
            search.side = if is_reply { Side::Reply } else { Side::Request };
            let mut edits = if before.is_empty() { Vec::new() } else { search.run(&before, part) };
            if goal == Goal::Learn || edits.is_empty() {
                continue;
            }
            let mut after = before.to_vec();
            views::apply(&mut edits, &mut after);
            if after != before {
                let replacements = locate::replacements(&before, edits);
                edited.push(Edited { location, before, after: after.into(), replacements });
            }
        }
        edited
    }

    fn reply_part<'a>(&self, Exchange { request, response, .. }: &'a Exchange) -> TrafficPart<'a> {
        let lists = &self.rules.compiled().lists;
        let path = request.url.path().trim_end_matches('/');
        let is_on = |routes: &[String]| {
            response.status.is_success()
                && routes.iter().any(|route| path.ends_with(route.trim_end_matches('/')))
        };
        if is_on(&lists.secret_replies) {
            TrafficPart::SecretReply
        } else if is_on(&lists.private_replies) {
            TrafficPart::PrivateReply
        } else {
            TrafficPart::Body(&response.headers)
        }
    }

    /// `raw` without its secrets.
    pub(super) fn hide(&mut self, raw: &Exchange) -> Exchange {
        let mut exchange = raw.clone();
        for edited in self.search_all(raw, Goal::Hide) {
            let Exchange { request, response, hidden, .. } = &mut exchange;
            match &edited.location {
                Location::ReplyHeader(..) | Location::ReplyBody => {
                    hidden.extend(self.edit_reply(response, &edited));
                }
                Location::Url | Location::RequestHeader(..) | Location::RequestBody => {
                    for located in edit_request(request, &edited) {
                        hidden.push(self.checked(&raw.request, located));
                    }
                    for replacement in &edited.replacements {
                        self.secrets.get_mut(replacement.secret).is_sent = true;
                    }
                }
            }
            let place = edited.location.to_string();
            let route = route(raw.request.url.path(), exchange.request.url.path());
            for Replacement { secret, kind, .. } in edited.replacements {
                self.tally.add(secret, kind, &self.secrets.get_mut(secret).reason, &place, &route);
            }
        }
        self.ignore_signing_times(&mut exchange);
        exchange
    }

    /// Gives a placeholder in `request` the check that its kind calls for.
    fn checked(
        &mut self,
        request: &Request,
        Located { placeholder, value }: Located,
    ) -> Placeholder {
        let check = match placeholder.kind {
            SecretKind::Personal => Some(self.checks.personal(&value)),
            SecretKind::Credential => {
                let path = (placeholder.place != "path").then(|| request.url.path());
                self.checks.credential((&request.method, path, &placeholder.place), &value)
            }
            SecretKind::Signature | SecretKind::Unknown => None,
        };
        Placeholder { check, ..placeholder }
    }

    /// Makes an edit to a reply. It lists the placeholders that replay may have to put a value back
    /// in, and those that a scan could not tell from a secret.
    fn edit_reply(&mut self, response: &mut Response, edited: &Edited) -> Vec<Placeholder> {
        let Edited { location, before, after, replacements } = edited;
        let place = if let Location::ReplyHeader(name, index) = location {
            set_header(&mut response.headers, name, *index, after);
            fields::indexed(format!("{REPLY}header.{name}"), *index)
        } else {
            response.refill(after.clone());
            checksums::update(&mut response.headers, before, after);
            self.update_file_checksum(&response.headers, before, after);
            format!("{REPLY}body")
        };
        let mut found = Placeholders::new(&place);
        for replacement in replacements {
            let text = self.secrets.placeholder(replacement.secret);
            if self.secrets.get_mut(replacement.secret).is_sent || !looks_hidden(&text) {
                found.add(&text, replacement.kind, replacement.span.start);
            }
        }
        found.finish(after)
    }

    /// A package index lists the SHA-256 of each file that it links to, and clients verify it.
    fn update_file_checksum(&mut self, headers: &HeaderMap, before: &[u8], after: &[u8]) {
        let never_listed = ["application/json", "text/event-stream", "text/html"];
        if !never_listed.iter().any(|label| has_media_type(headers, label)) {
            let [old, new] = [before, after].map(|file| hex::encode(Sha256::digest(file)));
            let reason = Reason::Other("the checksum of a file that held a secret");
            self.secrets.substitute(old.as_bytes(), new.as_bytes(), &reason);
            self.has_edited_file = true;
        }
    }

    fn ignore_signing_times(&self, Exchange { request, ignore, .. }: &mut Exchange) {
        let rules = self.rules.compiled();
        if !rules.is_presigned(request) {
            return;
        }
        let query = request.url.query().unwrap_or_default().as_bytes();
        for (name, _) in fields::form_pairs(query, 0..query.len()) {
            let field = format!("query.{}", String::from_utf8_lossy(&name));
            if rules.signing_times.has(&Name::new(&name)) && !ignore.contains(&field) {
                ignore.push(field);
            }
        }
    }
}

/// The headers by name, since serial numbers must not depend on the order in which they came.
fn header_parts(
    headers: &HeaderMap,
    location: fn(HeaderName, usize) -> Location,
) -> impl Iterator<Item = (Location, Bytes, TrafficPart<'_>)> {
    let mut names: Vec<_> = headers.keys().collect();
    names.retain(|name| ![CONTENT_LENGTH, CONTENT_TYPE, CONTENT_ENCODING].contains(name));
    names.sort_by_key(|name| name.as_str());
    names.into_iter().flat_map(move |name| {
        headers.get_all(name).iter().enumerate().map(move |(index, value)| {
            let part =
                TrafficPart::Header { name: name.as_str(), is_sensitive: value.is_sensitive() };
            (location(name.clone(), index), Bytes::copy_from_slice(value.as_bytes()), part)
        })
    })
}

/// Makes an edit to a request, and finds the fields that it changed.
fn edit_request(request: &mut Request, edited: &Edited) -> Vec<Located> {
    let Edited { location, before, after, replacements } = edited;
    if let Location::RequestHeader(name, index) = location {
        let value = set_header(&mut request.headers, name, *index, after);
        let fields = fields::header_fields(name.as_str(), *index, &value);
        return locate::in_fields(fields, before, after, replacements).unwrap_or_default();
    }
    // If a field's name holds a secret, the whole query or body is taken as one text.
    let layouts = [AsText::default(), AsText { query: true, body: true }].into_iter();
    if let Location::RequestBody = location {
        request.body = after.clone();
        checksums::update(&mut request.headers, before, after);
        let mut found = layouts.filter_map(|as_text| {
            let mut fields = Vec::new();
            request.add_body_fields(as_text, &mut fields);
            locate::in_fields(fields, before, after, replacements)
        });
        return found.next().unwrap_or_default();
    }

    // The scheme stays even if the whole URL is a secret. A placeholder keeps what else makes a
    // URL valid, unless the secret was its port.
    let scheme = request.url.scheme_str().map_or(0, str::len);
    let origin = before.len() - request.target().len();
    request.url = [&before[..scheme], &after[scheme..]].concat().try_into().unwrap_or_default();
    let in_target = replacements.iter().filter(|replacement| replacement.span.start >= origin);
    let in_target = Vec::from_iter(in_target.map(|replacement| Replacement {
        span: replacement.span.start - origin..replacement.span.end - origin,
        ..*replacement
    }));
    let mut found = layouts.filter_map(|as_text| {
        let mut fields = Vec::new();
        request.add_url_fields(as_text, &mut fields);
        locate::in_fields(fields, &before[origin..], &after[origin..], &in_target)
    });
    found.next().unwrap_or_default()
}

fn set_header(
    headers: &mut HeaderMap,
    name: &HeaderName,
    index: usize,
    bytes: &[u8],
) -> HeaderValue {
    let new = HeaderValue::from_bytes(bytes).unwrap_or(HeaderValue::from_static(""));
    if let http::header::Entry::Occupied(mut values) = headers.entry(name)
        && let Some(value) = values.iter_mut().nth(index)
    {
        *value = new.clone();
    }
    new
}

/// A path as `keep` takes it: up to the first secret in it.
fn route(raw: &str, redacted: &str) -> String {
    if raw == redacted {
        return raw.into();
    }
    let shared = raw.bytes().zip(redacted.bytes()).take_while(|(a, b)| a == b).count();
    let folder = raw.as_bytes()[..shared].iter().rposition(|&byte| byte == b'/').unwrap_or(0);
    format!("{}/*", &raw[..folder])
}
