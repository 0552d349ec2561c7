//! Serves and records cassettes. It knows nothing of Tabbit.
