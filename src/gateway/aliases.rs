//! Other names for models. A model is only ever swapped because the user said so here.

use std::str::FromStr;

/// `NAME=MODEL`. A name that ends in `*` matches every name that starts so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    name: String,
    model: String,
}

/// The first alias that matches is used.
#[derive(Clone, Debug, Default)]
pub struct Aliases(pub Vec<Alias>);

impl Aliases {
    /// The catalogue name that `requested` stands for.
    pub fn resolve<'a>(&'a self, requested: &'a str) -> &'a str {
        let matches = |alias: &&Alias| match alias.name.strip_suffix('*') {
            Some(prefix) => requested.starts_with(prefix),
            None => requested == alias.name,
        };
        self.0.iter().find(matches).map_or(requested, |alias| &alias.model)
    }

    /// The aliases that can be listed as models.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|alias| alias.name.as_str()).filter(|name| !name.ends_with('*'))
    }
}

impl FromStr for Alias {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=').map(|(name, model)| (name.trim(), model.trim())) {
            Some((name, model))
                if !name.is_empty()
                    && !model.is_empty()
                    && !name.trim_end_matches('*').contains('*') =>
            {
                Ok(Self { name: name.into(), model: model.into() })
            }
            _ => Err("an alias is NAME=MODEL, where NAME may end in *"),
        }
    }
}
