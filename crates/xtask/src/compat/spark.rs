//! `cargo xtask spark`: Apache Spark, with Stampede as its partitioned JDBC source and sink.

use std::time::Duration;

use anyhow::Result;

use super::drivers::{java_jars, python_in};
use crate::process::run_visibly;
use crate::server::Server;
use crate::tools::{self, Postgres};

const TIME_LIMIT: Duration = Duration::from_secs(900);

pub fn run() -> Result<()> {
    let (program, jars) = (python_in("spark", "with_spark.py")?, java_jars()?);
    let server = Server::stampede(&tools::build_stampede(false)?, &Postgres::install()?, &[])?;
    let mut spark = server.client(program.get_program(), "postgres", TIME_LIMIT);
    run_visibly(spark.args(program.get_args()).arg(jars).env("SPARK_LOCAL_IP", "127.0.0.1"))
}
