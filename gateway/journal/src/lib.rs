//! An append-only journal with group commit and checked recovery.
