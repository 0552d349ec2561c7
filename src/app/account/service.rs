//! Where an account lives: one of Tabbit's regions, or another origin.

use std::str::FromStr;

use crate::tabbit::{LoginError, Origin, Region};

/// Where an account lives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Service {
    /// One of Tabbit's own services.
    Region(Region),
    /// Any other origin, such as the fake.
    Upstream(Origin),
}

impl Service {
    /// The one origin that the account's cookie goes to.
    pub fn origin(&self) -> Origin {
        match self {
            Self::Region(region) => region.origin(),
            Self::Upstream(origin) => origin.clone(),
        }
    }
}

impl From<Origin> for Service {
    fn from(origin: Origin) -> Self {
        origin.region().map_or(Self::Upstream(origin), Self::Region)
    }
}

/// A region as people type it, in any letter case.
pub(super) struct RegionName(pub Region);

impl FromStr for RegionName {
    type Err = LoginError;

    fn from_str(text: &str) -> Result<Self, LoginError> {
        let region = clap::ValueEnum::from_str(text, true);
        region.map(Self).map_err(|_| LoginError("a region is `cn` or `intl`".into()))
    }
}
