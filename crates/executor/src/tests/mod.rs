//! Operators and index builds against plain models, on real storage with a simulated disk.

mod aggregates;
mod builds;
mod fixture;
mod index_scans;
mod joins;
mod model;
mod sequential_scans;
mod sorts;
mod summaries;
mod windows;
