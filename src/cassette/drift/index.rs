//! What a whole set of flows shows, gathered once so that each question takes one lookup.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use super::Flows;
use super::difference::{Path, Side, Subject};
use super::shape::{Flow, Message, Route};
use super::tree::Tree;

pub(super) struct Index<'a> {
    flows: &'a Flows,
    /// The set that this one is compared with.
    other: &'a Flows,
    routes: HashMap<&'a str, RouteUses<'a>>,
    /// By the name of a reply's field, on any route.
    mentions: OnceCell<HashMap<&'a str, FlowsWith<'a>>>,
}

/// One flow's use of a route.
#[derive(Clone, Copy)]
pub(super) struct RouteUse<'a> {
    pub name: &'a str,
    pub flow: &'a Flow,
    pub route: &'a Route,
}

#[derive(Default)]
struct RouteUses<'a> {
    all: Vec<RouteUse<'a>>,
    /// Filled only for a route on which something differs.
    parts: OnceCell<HashMap<(Side, Subject), FlowsWith<'a>>>,
}

/// The flows that have one part of a message, such as a header or an event.
#[derive(Default)]
pub(super) struct FlowsWith<'a> {
    pub reconstructed: BTreeSet<&'a str>,
    pub any_recorded: bool,
    /// How many of them are in the other set too, and read the reply with this part to its end.
    whole_and_paired: usize,
}

impl<'a> FlowsWith<'a> {
    fn add(&mut self, name: &'a str, flow: &Flow) {
        if flow.is_recorded() {
            self.any_recorded = true;
        } else {
            self.reconstructed.insert(name);
        }
    }
}

impl<'a> Index<'a> {
    pub fn new(flows: &'a Flows, other: &'a Flows) -> Self {
        let mut routes = HashMap::<_, RouteUses>::new();
        for (name, flow) in flows {
            for (template, route) in &flow.routes {
                let uses = routes.entry(template.as_str()).or_default();
                uses.all.push(RouteUse { name, flow, route });
            }
        }
        Self { flows, other, routes, mentions: OnceCell::new() }
    }

    pub fn uses(&self, route: &str) -> &[RouteUse<'a>] {
        self.routes.get(route).map_or(&[], |uses| &uses.all)
    }

    pub fn flows_with(&self, route: &str, side: Side, subject: &Subject) -> Option<&FlowsWith<'a>> {
        let uses = self.routes.get(route)?;
        uses.parts.get_or_init(|| self.gather(&uses.all)).get(&(side, subject.clone()))
    }

    /// Whether some flow that is compared ended well on this route without this event or status.
    pub fn is_sometimes_absent(&self, route: &str, side: Side, subject: &Subject) -> bool {
        let count = |side, subject| {
            self.flows_with(route, side, subject).map_or(0, |flows| flows.whole_and_paired)
        };
        let could_have_it = match subject {
            Subject::Status => count(Side::Request, &Subject::Route),
            _ => count(side, &Subject::Status),
        };
        count(side, subject) < could_have_it
    }

    /// The flows in which a reply has a field of this name, at any depth.
    pub fn mentioning(&self, field: &str) -> Option<&FlowsWith<'a>> {
        let gather = || {
            let mut mentions = HashMap::<_, FlowsWith>::new();
            for (name, flow) in self.flows {
                let replies = flow.routes.values().flat_map(|route| route.replies.values());
                let mut trees =
                    Vec::from_iter(replies.flat_map(Message::trees).map(|(_, tree)| tree));
                while let Some(tree) = trees.pop() {
                    for (key, child) in &tree.children {
                        mentions.entry(key.as_str()).or_default().add(name, flow);
                        trees.push(child);
                    }
                }
            }
            mentions
        };
        self.mentions.get_or_init(gather).get(field)
    }

    fn gather(&self, uses: &[RouteUse<'a>]) -> HashMap<(Side, Subject), FlowsWith<'a>> {
        let mut parts = HashMap::<_, FlowsWith>::new();
        for &RouteUse { name, flow, route } in uses {
            let is_paired = self.other.contains_key(name);
            let mut add = |side, subject, is_whole: bool| {
                let flows = parts.entry((side, subject)).or_default();
                flows.add(name, flow);
                flows.whole_and_paired += usize::from(is_whole && is_paired);
            };
            add(Side::Request, Subject::Route, true);
            let parameters = route.query.iter().cloned().map(Subject::Parameter);
            for subject in parameters.chain(parts_of(&route.request)) {
                add(Side::Request, subject, true);
            }
            for (&status, reply) in &route.replies {
                for subject in parts_of(reply).into_iter().chain([Subject::Status]) {
                    add(Side::Reply(status), subject, reply.finished);
                }
            }
        }
        parts
    }
}

fn parts_of(message: &Message) -> Vec<Subject> {
    fn add_fields(event: Option<&String>, path: &mut Path, tree: &Tree, parts: &mut Vec<Subject>) {
        parts.push(Subject::Field(event.cloned(), path.clone()));
        for (key, child) in &tree.children {
            path.push(key.clone());
            add_fields(event, path, child, parts);
            path.pop();
        }
    }
    let mut parts = Vec::from_iter(message.headers.iter().cloned().map(Subject::Header));
    parts.extend(message.events.order.iter().cloned().map(Subject::Event));
    parts.extend(message.events.with_id.iter().cloned().map(Subject::EventId));
    for (event, tree) in message.trees().filter(|(_, tree)| tree.types() != 0) {
        add_fields(event, &mut Path::new(), tree, &mut parts);
    }
    parts
}
