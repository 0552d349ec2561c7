//! Runs suites against targets and reports on them.
