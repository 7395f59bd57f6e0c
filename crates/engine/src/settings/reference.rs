//! Makes `docs/settings.md` from the declarations.

use std::path::Path;

use super::{Access, Domain, Effect, Setting};

const INTRODUCTION: &str = "\
# Settings

[Configuration](configuration.md) says where a setting can be given. Names, units and errors are
PostgreSQL's. Any name with a dot in it, such as `app.tenant`, can be set for an application's own use.

This page is made from the declarations in `crates/engine/src/settings`. To bring it up to date, run
`UPDATE_DOCS=1 cargo test -p stampede-engine reference`.
";

const CATEGORIES: [&str; 15] = [
    "Connections",
    "Security",
    "Logging",
    "Memory",
    "Parallelism",
    "Storage",
    "Replication",
    "Archive",
    "Transactions",
    "Timeouts",
    "Planner",
    "Formats",
    "Monitoring",
    "Testing",
    "Facts",
];

fn page() -> String {
    let of = |category| super::all().filter(move |setting| setting.category == category);
    let mut page = String::from(INTRODUCTION);
    for category in CATEGORIES {
        page +=
            &format!("\n## {category}\n\n| name | default | set | meaning |\n| --- | --- | --- | --- |\n");
        page.extend(of(category).map(row));
    }
    page += "\n## Fixed\n\nIgnoring these would change a result or a guarantee, so any other value gives `0A000`.\n\n";
    page += "| name | accepted |\n| --- | --- |\n";
    for setting in super::all() {
        if let Effect::Only(values) = setting.effect {
            page += &format!("| `{}` | {} |\n", setting.name, code_list(values.iter().copied()));
        }
    }
    page += "\n## Inert\n\nThese are checked, stored and shown, and have no effect.\n\n";
    let names: Vec<_> = of("Inert").map(|setting| setting.name).collect();
    let lines =
        names.chunk_by(|a, b| a.split('_').next() == b.split('_').next()).flat_map(|family| family.chunks(4));
    page + &lines.map(|line| code_list(line.iter().copied())).collect::<Vec<_>>().join(",\n") + ".\n"
}

fn row(setting: &Setting) -> String {
    let default = match setting.default_rule {
        Some(rule) => rule.to_owned(),
        None => code_list([&*setting.domain.display(setting.default_value())]),
    };
    let when = match setting.access {
        Access::Never => "never",
        Access::Start => "at start",
        Access::Reload => "on reload",
        Access::Superuser => "by a superuser",
        Access::User | Access::Session => "any time",
    };
    let choices = match setting.domain {
        Domain::Choice(choices) => format!(" One of {}.", code_list(choices.iter().copied())),
        _ => String::new(),
    };
    format!("| `{}` | {default} | {when} | {}{choices} |\n", setting.name, setting.description)
}

fn code_list<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    let code = |item: &str| if item.is_empty() { "empty".into() } else { format!("`{item}`") };
    items.into_iter().map(code).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_page_is_current_and_lists_every_setting() {
    let (path, page) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/settings.md"), page());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run this test with UPDATE_DOCS=1");
    for setting in super::all() {
        assert!(page.contains(&format!("`{}`", setting.name)), "{} is missing", setting.name);
    }
}
