//! Chooses how to read one table: in sequence, or through one of its indexes.

mod conditions;
mod keys;
mod repeated;
mod rows;
mod split;

use std::sync::Arc;

use smallvec::SmallVec;
use stampede_base::Result;
use stampede_functions::Comparison;
use stampede_plan::{BoundTable, ColumnSet, Estimate, Expr, IndexAccess, KeyTest, Node, Operator, Scan};

use self::keys::{Match, Matcher};
pub(crate) use self::repeated::Repetition;
use crate::build::{Built, Planner, Want};
use crate::estimate::cost::{of_first_rows, penalty};
use crate::estimate::{Estimator, Origins, Profile, clamp_rows, type_width_bytes};
use crate::expr::{has_parameter, plain, reads};
use crate::reuse::{ChosenRange, MAX_GENERIC_COST};

/// One way to read a table.
#[derive(Clone)]
pub(crate) struct Path {
    pub access: Option<IndexAccess>,
    /// The position of the OR whose arms have a scan each.
    pub split: Option<usize>,
    /// The positions of the conditions that the index makes needless.
    enforced: SmallVec<[usize; 4]>,
    /// The index entries in the scan's range, where that was judged from statistics.
    entries: Option<f64>,
    pub estimate: Estimate,
    /// The rows come in the order that was wanted.
    pub is_ordered: bool,
    /// For using a method that is not enabled.
    pub penalty: f64,
}

impl Path {
    /// A scan of the whole table, in no order. The other paths are stated by how they differ from it.
    fn sequential(estimate: Estimate) -> Self {
        Self {
            access: None,
            split: None,
            enforced: SmallVec::new(),
            entries: None,
            estimate,
            is_ordered: false,
            penalty: 0.0,
        }
    }
}

impl Planner<'_> {
    pub fn scan(&mut self, table: Arc<BoundTable>, conditions: Vec<Expr>, want: Want<'_>) -> Result<Built> {
        let path = self.cheapest_path(&table, &conditions, want);
        if let Some(probe) = self.kept_scan(&table, &conditions, &path, want)? {
            return Ok(probe.into());
        }
        match path {
            Path { split: Some(position), estimate, .. } => {
                self.split_scan(&table, conditions, (position, estimate), want).map(Built::from)
            }
            path => self.scan_by(table, conditions, path),
        }
    }

    fn scan_by(&mut self, table: Arc<BoundTable>, conditions: Vec<Expr>, path: Path) -> Result<Built> {
        let Path { access, enforced, entries, estimate, is_ordered, .. } = path;
        let open = conditions.into_iter().enumerate().filter(|(position, _)| !enforced.contains(position));
        let mut filter: Vec<_> = open.map(|(_, condition)| condition).collect();
        filter.retain(|condition| !conditions::always_holds(condition, &table));
        self.order_conditions(&mut filter, &table, estimate);

        // A LIMIT may hide how long the scan takes when other values pass fewer rows.
        self.needs_values |= estimate.total_cost > MAX_GENERIC_COST && filter.iter().any(has_parameter);
        if let (Some(access), Some(entries), Some(_)) = (&access, entries, self.context.parameters)
            && access.conditions.iter().filter_map(|condition| condition.test.value()).any(has_parameter)
        {
            self.ranges.push(ChosenRange {
                profile: self.relations.profile(&table).clone(),
                access: access.clone(),
                entries,
            });
        }
        let node = Node { op: Operator::Scan(Scan { table, filter, access }), inputs: Vec::new(), estimate };
        Ok(Built { node: self.with_subqueries_planned(node, estimate.rows)?, is_ordered })
    }

    pub fn cheapest_path(&self, table: &Arc<BoundTable>, conditions: &[Expr], want: Want<'_>) -> Path {
        let single = self.single_path(table, conditions, want);
        self.split_path(table, conditions, want, &single).unwrap_or(single)
    }

    /// With the sort that a path in another order needs.
    fn path_cost(&self, path: &Path, want: Want<'_>) -> f64 {
        let settings = self.context.settings;
        if path.is_ordered || want.order.is_empty() {
            return path.penalty + of_first_rows(path.estimate, want.rows);
        }
        let sort_cost = settings.sort_cost(path.estimate.rows, want.rows) + penalty(settings.enable_sort);
        path.penalty + path.estimate.total_cost + sort_cost
    }

    /// The cheapest path that is one scan.
    fn single_path(&self, table: &Arc<BoundTable>, conditions: &[Expr], want: Want<'_>) -> Path {
        let settings = self.context.settings;
        let matcher = Matcher::new(table, conditions, want, self.context.host);
        let mut matches: SmallVec<[Match; 2]> = SmallVec::new();
        let positions = 0..table.indexes.len();
        let direct = positions.clone().filter_map(|position| matcher.match_index(position));
        for mut found in direct.chain(positions.filter_map(|position| matcher.match_skipping(position))) {
            if !self.context.tables.can_read(&table.indexes[found.access.index].index) {
                self.skipped_an_index.set(true);
                continue;
            }
            found.access.is_index_only =
                settings.enable_indexonlyscan && holds_all(table, &found, conditions, want.columns);
            // This is never much slower than another path, however small the table is now.
            if found.is_lookup && settings.enable_indexscan {
                return self.lookup(table, found, want);
            }
            matches.push(found);
        }
        let profile = self.relations.profile(table);
        let sequential = self.sequential(profile, conditions, want.columns, matcher.needs_no_order());
        let cost = |path: &Path| self.path_cost(path, want);
        let (whole, columns) = (sequential.estimate, wanted_positions(table, want.columns).count());
        let is_useful =
            |found: &Match| found.is_narrowed || found.access.is_ordered || found.access.is_index_only;
        let paths = matches
            .into_iter()
            .filter(is_useful)
            .map(|found| self.index_path(profile, found, conditions, columns, whole));
        paths.fold(sequential, |best, path| if cost(&path) < cost(&best) { path } else { best })
    }

    fn table_estimator<'e>(&'e self, profile: &'e Profile) -> Estimator<'e> {
        Estimator { origins: profile, ..self.estimator() }
    }

    fn lookup(&self, table: &BoundTable, Match { mut access, enforced, .. }: Match, want: Want<'_>) -> Path {
        access.is_ordered = false;
        let startup_cost = self.context.settings.descent_cost();
        let width_bytes = wanted_positions(table, want.columns)
            .map(|it| type_width_bytes(table.table.columns[it].ty))
            .sum();
        let total_cost = startup_cost + self.context.settings.entry_cost();
        let estimate = Estimate { rows: 1.0, width_bytes, startup_cost, total_cost };
        Path { access: Some(access), enforced, is_ordered: true, ..Path::sequential(estimate) }
    }

    fn sequential(
        &self,
        profile: &Profile,
        conditions: &[Expr],
        columns: &ColumnSet,
        is_ordered: bool,
    ) -> Path {
        let settings = self.context.settings;
        let row_cost = settings.cpu_tuple_cost + settings.expression_cost(conditions);
        // A row's id names its page.
        let names_rows =
            |condition| matches!(profile.table.row_id_test(condition), Some((Comparison::Eq, _)));
        let share = if conditions.iter().any(names_rows) { 1.0 / profile.pages.max(1) as f64 } else { 1.0 };
        let estimate = Estimate {
            rows: clamp_rows(profile.rows * self.table_estimator(profile).fraction(conditions)),
            width_bytes: wanted_positions(&profile.table, columns)
                .map(|position| profile.width_bytes(position))
                .sum(),
            startup_cost: 0.0,
            total_cost: share * (profile.pages as f64 * settings.seq_page_cost + profile.rows * row_cost),
        };
        Path { is_ordered, penalty: penalty(settings.enable_seqscan), ..Path::sequential(estimate) }
    }

    /// `columns` is how many are wanted, and `whole` is the estimate for a sequential scan.
    fn index_path(
        &self,
        profile: &Profile,
        found: Match,
        conditions: &[Expr],
        columns: usize,
        whole: Estimate,
    ) -> Path {
        let (settings, estimator) = (self.context.settings, self.table_estimator(profile));
        let Match { access, enforced, is_ordered, .. } = found;
        let index = &profile.table.indexes[access.index];
        let key_fraction = estimator.key_fraction(index, &access.conditions);
        let entries = clamp_rows(profile.rows * key_fraction * estimator.fraction(&index.predicate));
        let lists = access
            .conditions
            .iter()
            .filter_map(|it| if let KeyTest::AnyOf(array) = &it.test { Some(array) } else { None });
        let mut descents: f64 = lists.map(|array| estimator.array_length(array).max(1) as f64).product();
        if access.skips() {
            // One more descent finds each value.
            descents = (descents + 1.0) * estimator.distinct(&index.keys[0]).unwrap_or(profile.rows);
        }
        let reading_cost = if access.is_index_only {
            key_fraction * self.context.tables.index_pages(&index.index) as f64 * settings.seq_page_cost
        } else {
            let leading =
                plain(&index.keys[0]).as_column().and_then(|column| profile.distribution(column)?.statistics);
            entries
                * settings.fetch_cost(
                    profile,
                    columns,
                    leading.filter(|_| !access.skips()).map_or(0.0, |it| it.correlation),
                )
        };
        let open = conditions.iter().enumerate().filter(|(position, _)| !enforced.contains(position));
        let entry_cost = settings.entry_cost() + settings.expression_cost(open.map(|it| it.1));
        let estimate = Estimate {
            rows: whole.rows.min(entries),
            startup_cost: settings.descent_cost(),
            total_cost: descents * settings.descent_cost() + entries * entry_cost + reading_cost,
            ..whole
        };
        let (entries, penalty) =
            (Some(clamp_rows(profile.rows * key_fraction)), penalty(settings.enable_indexscan));
        Path { access: Some(access), split: None, enforced, entries, estimate, is_ordered, penalty }
    }
}

fn wanted_positions(table: &BoundTable, wanted: &ColumnSet) -> impl Iterator<Item = usize> {
    (0..table.columns.len()).filter(|&position| wanted.contains(&table.columns[position]))
}

/// Whether the index has every column that is wanted, and those of the conditions that it leaves open.
fn holds_all(table: &BoundTable, found: &Match, conditions: &[Expr], wanted: &ColumnSet) -> bool {
    let index = &table.indexes[found.access.index].index;
    let is_held = |position| {
        index.included.contains(&position) || index.keys.iter().any(|key| key.column() == Some(position))
    };
    let is_missing = |column| table.has(column) && !table.position_of(column).is_some_and(is_held);
    let mut open = conditions.iter().enumerate().filter(|(position, _)| !found.enforced.contains(position));
    !wanted.iter().copied().any(is_missing) && !open.any(|(_, condition)| reads(condition, &is_missing))
}
