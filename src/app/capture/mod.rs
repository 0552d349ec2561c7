//! Records the standard flows with a real account.
