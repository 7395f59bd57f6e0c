//! The calls that differ between operating systems, except those on files, which `disk` has.

mod pages;
mod process;
mod users;

pub use pages::{map_small_pages, offer_back, prefer_huge_pages};
pub use process::{allow_many_open_files, kill_group, process_cpu_time, set_waits_its_turn, thread_cpu_time};
pub use users::{own_user_and_group, peer_user_name};
