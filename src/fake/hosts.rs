//! The names by which a client knows the fake when it comes through an intercepting proxy.

/// The hosts of both regions, and the older ones that some gateways still name.
pub(super) const TABBIT_HOSTS: [&str; 4] =
    ["web.tabbit.com", "web.tabbit.ai", "web.tabbit-ai.com", "web.tabbitbrowser.com"];
/// A made-up bucket, in the form of the real store's names.
pub(super) const STORE_HOST: &str = "tabtape-0000000000.cos.ap-singapore.myqcloud.com";
/// Where a redirect to another origin leads.
pub(super) const ELSEWHERE_HOST: &str = "elsewhere.example";
