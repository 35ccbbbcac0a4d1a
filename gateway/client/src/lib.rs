//! Postern's client: connections, sessions, credit and prefetch.
