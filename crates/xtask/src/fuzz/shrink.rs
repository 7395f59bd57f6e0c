//! Cuts a round down to a small script whose last statement still gets another answer.

use anyhow::Result;

use super::statement::Statement;
use super::text::{render, simplifications};
use super::trial::{Servers, Verdict, judge, set_commands};
use crate::answers::Answer;

/// Simpler statements are tried this many at a time, shortest first.
const CANDIDATES_PER_TRIAL: usize = 30;

struct Case<'a> {
    servers: &'a Servers<'a>,
    settings: &'a [&'a str],
    earlier: Vec<Statement>,
    last: Statement,
}

struct Difference {
    statement: Statement,
    expected: Answer,
    actual: Answer,
}

pub fn script(
    servers: &Servers,
    settings: &[&str],
    earlier: Vec<Statement>,
    last: Statement,
) -> Result<String> {
    let mut case = Case { servers, settings, earlier, last };
    case.drop_earlier(|earlier, _| earlier.text.contains(" WHERE ") || earlier.text.starts_with("MERGE"))?;
    while case.simplify_last()? {}
    for table in (0..10)
        .map(|number| format!(" t{number}"))
        .filter(|table| !render(&case.last.text).contains(table))
        .collect::<Vec<_>>()
    {
        case.drop_earlier(|earlier, _| earlier.text.contains(&table))?;
    }
    for position in (0..case.earlier.len()).rev() {
        case.drop_earlier(|earlier, at| at == position && !earlier.text.starts_with("CREATE TABLE"))?;
    }
    let mut script = set_commands(settings);
    script.extend(case.earlier.iter().chain([&case.last]).map(|statement| render(&statement.text) + ";\n"));
    Ok(match case.first_difference(&case.earlier, vec![case.last.clone()])? {
        Some(Difference { expected, actual, .. }) => script + &expected.contrast(&actual),
        None => script + "-- The difference did not come again.\n",
    })
}

impl Case<'_> {
    /// Drops the chosen statements, if the difference stays without them.
    fn drop_earlier(&mut self, is_chosen: impl Fn(&Statement, usize) -> bool) -> Result<()> {
        let kept = self.earlier.iter().enumerate().filter(|&(at, earlier)| !is_chosen(earlier, at));
        let kept: Vec<_> = kept.map(|(_, earlier)| earlier.clone()).collect();
        if kept.len() < self.earlier.len() && self.first_difference(&kept, vec![self.last.clone()])?.is_some()
        {
            self.earlier = kept;
        }
        Ok(())
    }

    fn simplify_last(&mut self) -> Result<bool> {
        let mut texts = simplifications(&self.last.text);
        texts.sort_by_key(String::len);
        for texts in texts.chunks(CANDIDATES_PER_TRIAL) {
            let candidates = texts.iter().map(|text| Statement { text: text.clone(), ..self.last.clone() });
            if let Some(difference) = self.first_difference(&self.earlier, candidates.collect())? {
                self.last = difference.statement;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Each of `candidates` sees the database as `earlier` leaves it.
    fn first_difference(
        &self,
        earlier: &[Statement],
        candidates: Vec<Statement>,
    ) -> Result<Option<Difference>> {
        let [begin, rollback] = ["BEGIN", "ROLLBACK"].map(|text| Statement::write(text.into()));
        let mut statements = earlier.to_vec();
        statements.extend(candidates.into_iter().flat_map(|one| [begin.clone(), one, rollback.clone()]));
        let expected = self.servers.ask_peer(&statements)?;
        let actual = self.servers.ask_stampede(self.settings, &statements)?;
        let outcomes = statements.into_iter().zip(expected).zip(actual).skip(earlier.len());
        let mut differences =
            outcomes.map(|((statement, expected), actual)| Difference { statement, expected, actual });
        Ok(differences.find(|one| judge(&one.statement, &one.expected, &one.actual) == Verdict::Different))
    }
}
