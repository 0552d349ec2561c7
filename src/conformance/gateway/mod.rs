//! The `gateway` suite: plays the client on one side of a gateway, and Tabbit on the other.
//!
//! ```text
//! case --api::requests--> call --> target --> fake
//!   `--judge, pattern--> view <-- api grammars, and the fake's journal
//! ```

pub(super) mod api;
mod call;
mod capabilities;
mod case;
mod first_chat;
mod fixture;
pub(super) mod holes;
mod judge;
mod policy;
mod prerequisite;
mod run;
mod session;
mod stop;
mod suite;
mod timeline;
mod validate;
mod view;

use futures_util::future::{BoxFuture, FutureExt};

pub(super) use self::capabilities::spelled;
pub use self::capabilities::{Capabilities, Feature};
pub use self::case::CaseFile;
pub use self::fixture::placeholders;
pub use self::policy::{Place, Policy};
pub use self::session::GatewaySession;
pub use self::suite::Gateway;

use self::suite::NAME;
use super::{Catalogue, Error, Session, Suite, Target};
use crate::fake::Protocol;

impl Gateway {
    /// Starts `target`, or tabtape's own gateway, for the suite's cases or for any others.
    pub async fn start(&self, target: Option<&Target>) -> Result<GatewaySession<'_>, Error> {
        let target = target.cloned().map_or_else(|| Target::own(NAME, &self.setup.program), Ok)?;
        GatewaySession::open(self, target).await
    }
}

impl Suite for Gateway {
    fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    fn open<'a>(
        &'a self,
        target: Option<&'a Target>,
    ) -> BoxFuture<'a, Result<Box<dyn Session + 'a>, Error>> {
        async move { Ok(Box::new(self.start(target).await?) as Box<dyn Session>) }.boxed()
    }

    fn unsupported(&self, target: &Target) -> Result<Vec<Option<String>>, Error> {
        let capabilities = Capabilities::of(target, &self.setup.cassettes)?;
        let protocols = match &capabilities.protocols[..] {
            [] => &[Protocol::V1, Protocol::V3],
            declared => declared,
        };
        Ok(self.files.iter().map(|case| case.variations(&capabilities, protocols).err()).collect())
    }
}
