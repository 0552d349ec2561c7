//! The variables that send a program's traffic to the proxy, and make it trust the proxy's CA.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::platform::files::about;

/// Clients disagree on which letter case wins, and curl reads `http_proxy` in lower case alone.
const PROXY_VARIABLES: [&str; 8] = [
    "HTTP_PROXY",
    "http_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "ALL_PROXY",
    "all_proxy",
    // npm hands its own settings to scripts under these names, and axios prefers them.
    "npm_config_proxy",
    "npm_config_https_proxy",
];

const BYPASS_VARIABLES: [&str; 2] = ["NO_PROXY", "no_proxy"];

/// Each names a PEM file of certificates to trust.
const TRUST_VARIABLES: [&str; 8] = [
    // OpenSSL, and so Python's ssl and httpx, and Ruby; also Go and rustls-native-certs.
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "DENO_CERT",
    "AWS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "HTTPLIB2_CA_CERTS",
];

/// Variables that send all traffic to `url`, except that for the hosts in `bypassed`.
pub(super) fn proxy_variables(url: &str, bypassed: &[&str]) -> Vec<(&'static str, OsString)> {
    let mut variables = vec![("NODE_USE_ENV_PROXY", "1".into())];
    variables.extend(PROXY_VARIABLES.map(|name| (name, url.into())));
    variables.extend(BYPASS_VARIABLES.map(|name| (name, bypassed.join(",").into())));
    variables
}

/// Variables that make a program trust `certificate_file`.
///
/// Where a variable already names a file, its certificates stay trusted, since a server on
/// loopback may need them. The joined files are written beside `certificate_file`.
pub(super) fn trust_variables(
    certificate_file: &Path,
) -> io::Result<Vec<(&'static str, OsString)>> {
    let certificate = fs::read(certificate_file).map_err(about(certificate_file))?;
    let mut joined_files: HashMap<PathBuf, PathBuf> = HashMap::new();
    let mut variables = Vec::new();
    for name in TRUST_VARIABLES {
        let Some(earlier) = env::var_os(name).map(PathBuf::from).filter(|path| path.is_file())
        else {
            variables.push((name, certificate_file.into()));
            continue;
        };
        if !joined_files.contains_key(&earlier) {
            let joined = certificate_file.with_file_name(format!("{name}.pem"));
            let others = fs::read(&earlier).map_err(about(&earlier))?;
            fs::write(&joined, [&certificate[..], &others].concat()).map_err(about(&joined))?;
            joined_files.insert(earlier.clone(), joined);
        }
        variables.push((name, joined_files[&earlier].clone().into()));
    }
    Ok(variables)
}
