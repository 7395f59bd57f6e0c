//! The suites whose expected output is in files: small cases through psql, and isolation specs.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::{Checks, TIME_LIMIT, ensure_same};
use crate::process::files_in;
use crate::server::Server;

pub fn run_cases(server: &Server, dir: &Path, checks: &mut Checks) -> Result<()> {
    for (name, path) in files_in(dir, "sql")? {
        checks.run(&format!("cases/{name}"), || {
            let actual = server.run_script(&name, &fs::read(&path)?, &[], TIME_LIMIT)?;
            ensure_same(&fs::read_to_string(path.with_extension("out"))?, &actual)
        });
    }
    Ok(())
}

/// A spec passes if its output is that of `NAME.out`, or of any `NAME_1.out` beside it.
pub fn run_isolation(server: &Server, dir: &Path, checks: &mut Checks) -> Result<()> {
    let expected = |name: &str| fs::read_to_string(dir.join(format!("expected/{name}.out")));
    for (name, path) in files_in(&dir.join("specs"), "spec")? {
        checks.run(&format!("isolation/{name}"), || {
            let actual = server.run_spec(&name, &fs::read(&path)?, TIME_LIMIT)?;
            let mut variants = (1..).map_while(|number| expected(&format!("{name}_{number}")).ok());
            if variants.any(|variant| variant == actual) {
                Ok(())
            } else {
                ensure_same(&expected(&name)?, &actual)
            }
        });
    }
    Ok(())
}
