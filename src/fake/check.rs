//! Holds a set of cassettes to its roles, so that the fake speaks one protocol or does not start.

use super::cassettes::Cassettes;
use super::error::Error;
use super::role::{MissingRole, Part, Presence, Role};
use super::route::Protocol;

impl Cassettes {
    /// Checks that the cassettes have every role of `wire.yaml`, and that every recipe can be followed.
    pub fn check(&self) -> Result<(), Error> {
        if self.0.checked.get().is_some() {
            return Ok(());
        }
        // A flow that is derived from a faulty file would only repeat the fault.
        self.check_roles(|name| !self.is_derived(name))?;
        for protocol in Protocol::ALL {
            let plain = self.turns("plain", protocol).map(|(_, turns)| &turns[0]);
            if plain.is_none_or(|plain| plain.text_steps().is_empty()) {
                let fault = format!("its first turn has no text in the role {protocol}.text.at");
                return Err(Error::Unplayable(format!("{protocol}-plain"), fault));
            }
        }
        for name in self.names() {
            if let Some(fault) = self.recipe_fault(name) {
                return Err(Error::Unplayable(name.into(), fault.clone()));
            }
        }
        self.check_roles(|name| self.is_derived(name))?;
        self.warn_of_missing_steps();
        self.0.checked.get_or_init(|| ());
        Ok(())
    }

    /// Says where a cassette replaces only part of a flow, so that the built-in one answers the rest.
    fn warn_of_missing_steps(&self) {
        for role in self.wire().roles().iter().filter(|role| role.part == Part::Route) {
            let name = role.route.cassette();
            let Some(cassette) = self.get(name) else { continue };
            let is_refusal =
                cassette.exchanges.first().is_some_and(|first| !first.response.status.is_success());
            if !is_refusal && role.presence(cassette, &self.wire().routes) == Presence::Silent {
                tracing::warn!(
                    "{name} has no request on {}, so the built-in reply is used",
                    role.route
                );
            }
        }
    }

    /// Checks the cassettes whose names are `wanted`, and names the first that lacks each role.
    fn check_roles(&self, wanted: impl Fn(&str) -> bool) -> Result<(), Error> {
        let mut missing = Vec::new();
        for (role, builtin) in self.wire().roles().iter().zip(Self::shared().wire().roles()) {
            let own = role.cassettes.iter().map(String::as_str);
            let others =
                self.given().filter(|name| wanted(name) && self.must_show(name, role, builtin));
            let mut names = own.filter(|name| wanted(name)).chain(others);
            missing.extend(names.find_map(|name| self.lacks(name, role, builtin)));
        }
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::Wire { missing, file: self.0.wire_file.clone() })
    }

    /// Whether a cassette of the user's has to show `role`, although the fake could do without.
    fn must_show(&self, name: &str, role: &Role, builtin: &Role) -> bool {
        let shared = Self::shared();
        let has_builtin_role = |set: &Self| {
            let presence =
                set.get(name).map(|cassette| builtin.presence(cassette, &shared.wire().routes));
            presence == Some(Presence::Found)
        };
        // A cassette from before the role changed would make the fake speak two protocols.
        let may_be_stale = role.values != builtin.values && has_builtin_role(self);
        // Requests are never played, so nothing else would notice a change in them.
        let replaces_request = role.part == Part::Request && has_builtin_role(shared);
        // The rows of a snapshot are never played either, since the fake writes its own.
        let may_have_rows =
            matches!(role.part, Part::Event(_)) && role.rows.is_some() && shared.has(name);
        may_be_stale || replaces_request || may_have_rows
    }

    fn lacks(&self, name: &str, role: &Role, builtin: &Role) -> Option<MissingRole> {
        let cassette = self.get(name)?;
        let routes = &self.wire().routes;
        if role.presence(cassette, routes) != Presence::Missing {
            return None;
        }
        let shared = Self::shared();
        let known =
            shared.get(name).and_then(|namesake| builtin.names(namesake, &shared.wire().routes));
        Some(MissingRole::new(
            role,
            name,
            &role.names(cassette, routes)?,
            &known.unwrap_or_default(),
        ))
    }
}
