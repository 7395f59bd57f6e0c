//! The tests of the whole product: SQL scripts in process, and the real binary through sockets and pipes.

mod access;
mod bad_input;
mod client;
mod connecting;
mod crash;
mod disk;
mod memory;
mod overload;
mod process;
mod protocol;
mod scripts;
mod server;
mod shell;
mod templates;
mod usage;

/// Lists test functions under their module's name.
macro_rules! trials {
    ($($test:ident),* $(,)?) => {{
        let module = module_path!().trim_start_matches("suite::");
        vec![$(libtest_mimic::Trial::test(format!("{module}::{}", stringify!($test)), || {
            $test();
            Ok(())
        })),*]
    }};
}
use trials;

fn main() -> std::process::ExitCode {
    let trials = [
        access::trials(),
        bad_input::trials(),
        connecting::trials(),
        crash::trials(),
        disk::trials(),
        memory::trials(),
        overload::trials(),
        protocol::trials(),
        server::trials(),
        shell::trials(),
        templates::trials(),
        scripts::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect())
        .exit_code()
}
