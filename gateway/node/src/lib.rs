//! Runs spaces: configuration, access control, listeners and the in-process transport.
