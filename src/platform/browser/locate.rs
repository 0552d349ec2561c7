//! Where the Tabbit browser keeps its program and its data, and whether it is open.

use std::path::{Path, PathBuf};

/// It has been installed under both names.
const NAMES: [&str; 2] = ["Tabbit Browser", "Tabbit"];

/// The browser's program, from the standard locations and then the Windows uninstall registry.
pub fn executable() -> Option<PathBuf> {
    let mut candidates = Vec::new();
    for name in NAMES {
        if cfg!(windows) {
            let local = folder("LOCALAPPDATA");
            let programs = local.as_ref().map(|local| local.join("Programs"));
            let roots = [local, programs, folder("ProgramFiles"), folder("ProgramFiles(x86)")];
            for root in roots.into_iter().flatten() {
                let application = root.join(name).join("Application");
                candidates.extend(NAMES.map(|name| application.join(format!("{name}.exe"))));
            }
        } else if cfg!(target_os = "macos") {
            let program = format!("Applications/{name}.app/Contents/MacOS/{name}");
            let roots = [Some("/".into()), std::env::home_dir()];
            candidates.extend(roots.into_iter().flatten().map(|root| root.join(&program)));
        } else {
            let program = name.to_lowercase().replace(' ', "-");
            let path = std::env::var_os("PATH").unwrap_or_default();
            candidates.extend(std::env::split_paths(&path).map(|folder| folder.join(&program)));
        }
    }
    let registered = std::iter::once_with(uninstall_entries).flatten();
    let registered = registered.flat_map(|entry| entry.programs()).map(PathBuf::from);
    candidates.into_iter().chain(registered).find(|path| path.is_file())
}

/// The browser's user data folder, which it does not find by itself when it is started directly.
pub fn user_data_dir() -> Option<PathBuf> {
    let root = if cfg!(windows) {
        folder("LOCALAPPDATA")?
    } else if cfg!(target_os = "macos") {
        std::env::home_dir()?.join("Library/Application Support")
    } else {
        folder("XDG_CONFIG_HOME").or_else(|| Some(std::env::home_dir()?.join(".config")))?
    };
    let mut candidates =
        NAMES.iter().flat_map(|name| [root.join(name).join("User Data"), root.join(name)]);
    candidates.find(|folder| folder.join("Local State").is_file())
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

/// The paths in one program's uninstall entry. Its display name is localised, so it is not read.
#[derive(Debug, Default)]
struct UninstallEntry {
    /// `DisplayIcon`: a path, perhaps quoted, perhaps followed by `,INDEX`.
    icon: String,
    /// `InstallLocation`: a folder, perhaps quoted.
    location: String,
}

impl UninstallEntry {
    /// Where the browser's program would be, if this entry is its own.
    fn programs(&self) -> Vec<String> {
        let icon_folder = self.icon.rsplit_once('\\').map_or("", |(folder, _)| folder);
        let location = self.location.trim_matches(['"', ' ']).trim_end_matches('\\');
        let mut folders = vec![icon_folder.trim_matches(['"', ' ']).to_owned()];
        if !location.is_empty() {
            folders.extend([location.to_owned(), format!(r"{location}\Application")]);
        }
        folders.retain(|folder| !folder.is_empty());
        let programs = |folder| NAMES.map(|name| format!(r"{folder}\{name}.exe"));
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

    #[test]
    fn an_uninstall_entry_is_known_by_its_paths() {
        let programs = |icon: &str, location: &str| {
            UninstallEntry { icon: icon.into(), location: location.into() }.programs()
        };
        let program = r"D:\下载\Tabbit\Application\Tabbit Browser.exe".to_owned();
        for (icon, location) in [
            (r"D:\下载\Tabbit\Application\Tabbit Browser.exe,0", ""),
            (r#""D:\下载\Tabbit\Application\Tabbit Browser.exe",-1"#, ""),
            ("", r#""D:\下载\Tabbit\Application\""#),
            (r"C:\Windows\Installer\icon.ico", r"D:\下载\Tabbit"),
        ] {
            assert!(programs(icon, location).contains(&program), "{icon} {location}");
        }
        assert!(
            programs(r"C:\Other\other.exe", "").iter().all(|path| !path.ends_with("other.exe"))
        );
        assert_eq!(programs("", ""), [""; 0]);
    }
}
