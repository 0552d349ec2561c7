//! Finds and starts the Tabbit browser.
