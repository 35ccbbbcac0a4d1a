//! The JNI library behind Postern's JMS provider.
