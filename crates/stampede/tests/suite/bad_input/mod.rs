//! Whatever a client sends, it gets an answer or a proper error, soon, and the server goes on.

mod calls;
mod limits;
mod messages;
mod pages;
mod statements;
mod target;

use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    [calls::trials(), limits::trials(), messages::trials(), pages::trials(), statements::trials()]
        .into_iter()
        .flatten()
        .collect()
}
