//! Faults that show on ordinary data. Each breaks one rule.

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// Any start of the key is accepted.
    KeyPrefix,
    /// `/v1/models` needs no key.
    OpenModels,
    /// The client's key is sent on to Tabbit.
    KeyToTabbit,
    /// The prompt does not say who said what.
    NoRoles,
    /// `references` is a number.
    BadReferences,
    /// System messages are left out.
    NoSystem,
    /// Every request uses one session.
    SharedSession,
    /// The signature leaves out the body.
    BadSignature,
    /// The object store is sent the cookie.
    CookieToStore,
    /// A stream that ends early counts as whole.
    CutIsSuccess,
    /// A stream has no `[DONE]`.
    NoDone,
    /// Replies have no `created`.
    NoCreated,
    /// An unknown model's name is passed on.
    AnyModel,
    /// One refusal of a premium model disables the account.
    DisabledByPremium,
    /// Reasoning is delivered as text.
    ReasoningAsText,
}

pub const FAULTS: [(&str, Fault); 15] = [
    ("key-prefix", Fault::KeyPrefix),
    ("open-models", Fault::OpenModels),
    ("key-to-tabbit", Fault::KeyToTabbit),
    ("no-roles", Fault::NoRoles),
    ("bad-references", Fault::BadReferences),
    ("no-system", Fault::NoSystem),
    ("shared-session", Fault::SharedSession),
    ("bad-signature", Fault::BadSignature),
    ("cookie-to-store", Fault::CookieToStore),
    ("cut-is-success", Fault::CutIsSuccess),
    ("no-done", Fault::NoDone),
    ("no-created", Fault::NoCreated),
    ("any-model", Fault::AnyModel),
    ("disabled-by-premium", Fault::DisabledByPremium),
    ("reasoning-as-text", Fault::ReasoningAsText),
];
