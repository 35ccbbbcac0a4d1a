//! The journal's promises, on the faulty disk and on real files.

mod cost;
mod crashes;
mod damage;
mod files;
mod fixture;
mod receipts;
mod records;
