//! Where the Tabbit browser keeps its program and its data, and whether it is open.

use std::path::{Path, PathBuf};

use crate::tabbit::Region;

/// Each region has its own browser. The two can be installed together, and share no data or keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edition {
    Chinese,
    International,
}

const EDITIONS: [Edition; 2] = [Edition::Chinese, Edition::International];

impl Edition {
    pub fn of(region: Region) -> Self {
        match region {
            Region::Cn => Self::Chinese,
            Region::Intl => Self::International,
        }
    }

    /// An edition that has both its program and its data here.
    pub fn installed() -> Option<Self> {
        EDITIONS
            .into_iter()
            .find(|edition| edition.executable().is_some() && edition.user_data_dir().is_some())
    }

    pub fn other(self) -> Self {
        match self {
            Self::Chinese => Self::International,
            Self::International => Self::Chinese,
        }
    }

    /// Its program, from the standard locations and then the Windows uninstall registry.
    pub fn executable(self) -> Option<PathBuf> {
        let registered = std::iter::once_with(uninstall_entries).flatten();
        let registered = registered.flat_map(|entry| entry.programs(self)).map(PathBuf::from);
        self.standard_programs().into_iter().chain(registered).find(|path| path.is_file())
    }

    /// Its user data folder, which it does not find by itself when it is started directly.
    pub fn user_data_dir(self) -> Option<PathBuf> {
        let home = std::env::home_dir();
        let roots = if cfg!(windows) {
            vec![folder("LOCALAPPDATA"), folder("APPDATA")]
        } else if cfg!(target_os = "macos") {
            vec![home.map(|home| home.join("Library/Application Support"))]
        } else {
            vec![folder("XDG_CONFIG_HOME").or(home.map(|home| home.join(".config")))]
        };
        let folders = roots.into_iter().flatten().map(|root| root.join(self.name()));
        let mut candidates = folders.flat_map(|folder| [folder.join("User Data"), folder]);
        candidates.find(|folder| folder.join("Local State").is_file())
    }

    /// The name of its folders. Its program may have either edition's name.
    fn name(self) -> &'static str {
        match self {
            Self::Chinese => "Tabbit Browser",
            Self::International => "Tabbit",
        }
    }

    fn standard_programs(self) -> Vec<PathBuf> {
        let name = self.name();
        let mut programs = Vec::new();
        if cfg!(windows) {
            let local = folder("LOCALAPPDATA");
            let per_user = local.as_ref().map(|local| local.join("Programs"));
            let roots = [local, per_user, folder("ProgramFiles"), folder("ProgramFiles(x86)")];
            for root in roots.into_iter().flatten() {
                let folder = root.join(name).join("Application");
                programs.extend(EDITIONS.map(|any| folder.join(format!("{}.exe", any.name()))));
            }
        } else if cfg!(target_os = "macos") {
            for root in [Some("/".into()), std::env::home_dir()].into_iter().flatten() {
                let folder = root.join(format!("Applications/{name}.app/Contents/MacOS"));
                programs.extend(EDITIONS.map(|any| folder.join(any.name())));
            }
        } else {
            let program = name.to_lowercase().replace(' ', "-");
            let path = std::env::var_os("PATH").unwrap_or_default();
            programs.extend(std::env::split_paths(&path).map(|folder| folder.join(&program)));
        }
        programs
    }
}

/// Whether a running browser holds `user_data`. Its lock is a link to `HOST-PID`.
#[cfg(unix)]
pub fn is_in_use(user_data: &Path) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let holder = || {
        let link = std::fs::read_link(user_data.join("SingletonLock")).ok()?;
        Pid::from_raw(link.to_str()?.rsplit_once('-')?.1.parse().ok()?)
    };
    holder().is_some_and(|pid| test_kill_process(pid).is_ok())
}

/// Whether a running browser holds `user_data`. Its lock is a file that is deleted when closed.
#[cfg(windows)]
pub fn is_in_use(user_data: &Path) -> bool {
    let opened = std::fs::File::options().write(true).open(user_data.join("lockfile"));
    opened.is_err_and(|error| error.kind() != std::io::ErrorKind::NotFound)
}

fn folder(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// One program's uninstall entry.
#[derive(Debug, Default)]
struct UninstallEntry {
    /// `DisplayName`, which may be localised.
    name: String,
    /// `DisplayIcon`: a path, perhaps quoted, perhaps followed by `,INDEX`.
    icon: String,
    /// `InstallLocation`: a folder, perhaps quoted.
    location: String,
}

impl UninstallEntry {
    /// Where the program would be, if this entry's name or folder is that of `edition`.
    fn programs(&self, edition: Edition) -> Vec<String> {
        let icon_folder = self.icon.rsplit_once('\\').map_or("", |(folder, _)| folder);
        let location = self.location.trim_matches(['"', ' ']).trim_end_matches('\\');
        let mut folders = vec![icon_folder.trim_matches(['"', ' ']).to_owned()];
        if !location.is_empty() {
            folders.extend([location.to_owned(), format!(r"{location}\Application")]);
        }
        let is_edition = |folder: &str| {
            let install_folder = folder.trim_end_matches(r"\Application").rsplit('\\').next();
            let by_name = EDITIONS.into_iter().find(|any| any.name() == self.name);
            by_name.map_or(install_folder == Some(edition.name()), |named| named == edition)
        };
        folders.retain(|folder| !folder.is_empty() && is_edition(folder));
        let programs = |folder| EDITIONS.map(|any| format!(r"{folder}\{}.exe", any.name()));
        folders.into_iter().flat_map(programs).collect()
    }
}

#[cfg(windows)]
fn uninstall_entries() -> Vec<UninstallEntry> {
    let mut entries = Vec::new();
    for hive in [windows_registry::CURRENT_USER, windows_registry::LOCAL_MACHINE] {
        for software in ["Software", r"Software\WOW6432Node"] {
            let path = format!(r"{software}\Microsoft\Windows\CurrentVersion\Uninstall");
            let Ok(list) = hive.open(path) else { continue };
            for key in list.keys().into_iter().flatten().filter_map(|name| list.open(name).ok()) {
                entries.push(UninstallEntry {
                    name: key.get_string("DisplayName").unwrap_or_default(),
                    icon: key.get_string("DisplayIcon").unwrap_or_default(),
                    location: key.get_string("InstallLocation").unwrap_or_default(),
                });
            }
        }
    }
    entries
}

#[cfg(not(windows))]
fn uninstall_entries() -> Vec<UninstallEntry> {
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs(edition: Edition, name: &str, icon: &str, location: &str) -> Vec<String> {
        let entry =
            UninstallEntry { name: name.into(), icon: icon.into(), location: location.into() };
        entry.programs(edition)
    }

    #[test]
    fn an_uninstall_entry_with_a_localised_name_is_known_by_its_folder() {
        let program = r"D:\下载\Tabbit\Application\Tabbit Browser.exe".to_owned();
        for (icon, location) in [
            (r"D:\下载\Tabbit\Application\Tabbit Browser.exe,0", ""),
            (r#""D:\下载\Tabbit\Application\Tabbit Browser.exe",-1"#, ""),
            ("", r#""D:\下载\Tabbit\Application\""#),
            (r"C:\Windows\Installer\icon.ico", r"D:\下载\Tabbit"),
        ] {
            let found = programs(Edition::International, "Tabbit 浏览器", icon, location);
            assert!(found.contains(&program), "{icon} {location}");
            assert_eq!(programs(Edition::Chinese, "Tabbit 浏览器", icon, location), [""; 0]);
        }
        assert_eq!(programs(Edition::Chinese, "Other", r"C:\Other\other.exe", ""), [""; 0]);
    }

    #[test]
    fn an_uninstall_entry_with_an_editions_name_is_that_edition_in_any_folder() {
        let found = programs(Edition::Chinese, "Tabbit Browser", "", r"D:\Tabbit");
        assert!(found.contains(&r"D:\Tabbit\Tabbit Browser.exe".into()));
        assert_eq!(programs(Edition::International, "Tabbit Browser", "", r"D:\Tabbit"), [""; 0]);
    }
}
