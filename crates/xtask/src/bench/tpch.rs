//! TPC-H's data and queries, from `tpchgen`.

use std::fmt::Display;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;
use tpchgen::csv::*;
use tpchgen::generators::*;

use crate::tools;

/// The table as CSV with a header. It is generated once for each scale, and kept.
pub fn csv_file(table: &str, scale: f64) -> Result<PathBuf> {
    let dir = tools::cache().join(format!("tpch-{scale}"));
    let path = dir.join(format!("{table}.csv"));
    if path.exists() {
        return Ok(path);
    }
    eprintln!("generating {}", path.display());
    fs::create_dir_all(&dir)?;
    macro_rules! generate {
        ($generator:ident, $csv:ident) => {
            write_csv(&dir, $csv::header(), $generator::new(scale, 1, 1).iter().map($csv::new))?
        };
    }
    let file = match table {
        "customer" => generate!(CustomerGenerator, CustomerCsv),
        "lineitem" => generate!(LineItemGenerator, LineItemCsv),
        "nation" => generate!(NationGenerator, NationCsv),
        "orders" => generate!(OrderGenerator, OrderCsv),
        "part" => generate!(PartGenerator, PartCsv),
        "partsupp" => generate!(PartSuppGenerator, PartSuppCsv),
        "region" => generate!(RegionGenerator, RegionCsv),
        "supplier" => generate!(SupplierGenerator, SupplierCsv),
        _ => bail!("TPC-H has no table {table}"),
    };
    file.persist(&path)?;
    Ok(path)
}

fn write_csv(dir: &Path, header: &str, rows: impl Iterator<Item = impl Display>) -> Result<NamedTempFile> {
    let mut out = BufWriter::with_capacity(1 << 20, NamedTempFile::new_in(dir)?);
    writeln!(out, "{header}")?;
    for row in rows {
        writeln!(out, "{row}")?;
    }
    let file = out.into_inner()?;
    // Writing it back later would be charged to whichever system loads it first.
    file.as_file().sync_all()?;
    Ok(file)
}

/// `specification` is the query's number and then its parameters, with commas between them.
pub fn query(specification: &str) -> Result<String> {
    let parts: Vec<_> = specification.split(',').map(str::trim).collect();
    let template = tpchgen::q_and_a::queries::query(parts[0].parse()?).context("TPC-H has no such query")?;
    let mut sql = template.trim_end_matches(';').replace(" day (3)", " day").replace(":s", "0");
    // Backwards, so that `:1` does not match the start of `:10`.
    for (number, value) in parts.iter().enumerate().skip(1).rev() {
        sql = sql.replace(&format!(":{number}"), value);
    }
    Ok(sql)
}
