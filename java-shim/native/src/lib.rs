//! The JNI library behind Postern's JMS provider. `io.postern.jms.Native` documents each call.
//!
//! No Rust thread ever enters the JVM, and nothing here holds a Java reference beyond one call.

#[allow(unsafe_code, reason = "JNI finds functions by their unmangled names")]
mod calls;
mod connections;
mod encoding;
#[allow(unsafe_code, reason = "strings and byte arrays are copied through JNI's function table")]
mod java;
mod log;
mod poller;
