//! Reads one site's cookies from the user's own browser, over the Chrome DevTools Protocol.

mod cdp;
mod error;
mod headless;
mod locate;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::cdp::Page;
pub use self::error::{Error, Obstacle};

use self::cdp::{Connection, PageData};
use self::headless::Headless;
use self::locate::Edition;
use crate::tabbit::Region;

/// Which browser to read. Whatever is missing is looked for when it is needed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Browser {
    /// Its program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<PathBuf>,
    /// Its user data folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_data_dir: Option<PathBuf>,
    /// The debugging port that the user starts it with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cdp_port: Option<u16>,
}

impl Browser {
    /// The same browser, with the environment's paths laid over its own and the gaps filled in.
    ///
    /// The gaps are filled from one edition: the region's, or any whole one if there is no region.
    pub fn located(&self, region: Option<Region>) -> Self {
        let chosen = |variable: &str, own: &Option<PathBuf>| {
            let given = std::env::var_os(variable).filter(|path| !path.is_empty());
            let given = given.and_then(|path| std::path::absolute(path).ok());
            given.or_else(|| own.clone().filter(|path| path.exists()))
        };
        let edition = region.map(Edition::of).or_else(Edition::installed);
        Self {
            executable: chosen("TABBIT_EXE", &self.executable).or_else(|| edition?.executable()),
            user_data_dir: chosen("TABBIT_USER_DATA_DIR", &self.user_data_dir)
                .or_else(|| edition?.user_data_dir()),
            cdp_port: self.cdp_port,
        }
    }

    /// The same browser, less any path that is where the other region's edition is installed.
    pub fn without_other_edition(mut self, region: Option<Region>) -> Self {
        if let Some(other) = region.map(|region| Edition::of(region).other()) {
            self.executable.take_if(|path| other.executable().as_ref() == Some(path));
            self.user_data_dir.take_if(|path| other.user_data_dir().as_ref() == Some(path));
        }
        self
    }

    /// Visits a site in the running browser, or else in a headless one that ends with the visit.
    pub async fn visit(&self, page: &Page<'_>) -> Result<PageData, Error> {
        if let Some(mut running) = self.attach().await {
            return running.visit(page).await;
        }
        let (executable, user_data) = self.startable().map_err(Error::Cannot)?;
        let mut headless = Headless::start(executable, user_data).await?;
        let found = headless.connection.visit(page).await;
        headless.stop().await;
        found
    }

    /// The program and the folder for a headless browser, if one can be started now.
    pub fn startable(&self) -> Result<(&Path, &Path), Obstacle> {
        let user_data = self.user_data_dir.as_deref().filter(|folder| folder.is_dir());
        if user_data.is_some_and(locate::is_in_use) {
            return Err(Obstacle::OpenWithoutCdp);
        }
        let executable = self.executable.as_deref().filter(|program| program.is_file());
        Ok((executable.ok_or(Obstacle::NoExecutable)?, user_data.ok_or(Obstacle::NoUserData)?))
    }

    /// The debugging port and path that the open browser has written down.
    pub fn active_port(&self) -> Option<(u16, String)> {
        headless::active_port(
            self.user_data_dir.as_deref().filter(|folder| locate::is_in_use(folder))?,
        )
    }

    /// Only ports that the user named or that this browser wrote down are tried: whatever listens
    /// on a customary one may be another browser.
    async fn attach(&self) -> Option<Connection> {
        if let Some(port) = self.cdp_port
            && let Ok(connection) = Connection::discover(port).await
        {
            return Some(connection);
        }
        let (port, path) = self.active_port()?;
        Connection::open(port, &path).await.ok()
    }
}
