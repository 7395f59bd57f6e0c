//! Builds and estimates the operators that leave no choice of method.

use stampede_base::Result;
use stampede_functions::Call;
use stampede_plan::{Aggregate, ColumnId, Estimate, Expand, Expr, Node, Operator, SetCall};

use super::order::comes_in;
use super::sharing::share_arguments;
use super::{Built, Planner, Want};
use crate::estimate::{clamp_rows, type_width_bytes};
use crate::expr::{built_in_name, has_parameter, plain};
use crate::rewrite::take_node;

/// PostgreSQL's guesses.
const DEFAULT_SET_ROWS: f64 = 1000.0;
const RECURSION_ROUNDS: f64 = 10.0;

impl Planner<'_> {
    /// `pushed` has the conditions for each input, and may stop short.
    pub(super) fn operator(
        &mut self,
        mut node: Node,
        pushed: Vec<Vec<Expr>>,
        want: Want<'_>,
    ) -> Result<Built> {
        // An order that is there anyway is not asked for, so the methods below take a wanted order to mean a sort
        // above them. A Compute hands the question down itself.
        if !want.order.is_empty() && !matches!(node.op, Operator::Compute(_)) && comes_in(&node, want.order) {
            let built = self.operator(node, pushed, Want { order: &[], ..want })?;
            return Ok(Built { is_ordered: true, ..built });
        }
        let mut pushed = pushed.into_iter().chain(std::iter::repeat_with(Vec::new));
        let mut conditions = || pushed.next().unwrap_or_default();
        if let Operator::Compute(values) = &mut node.op {
            values.retain(|(id, value)| want.columns.contains(id) || value.is_volatile());
            if values.is_empty() {
                return self.build(node.inputs.remove(0), conditions(), want);
            }
        }
        if let Operator::Aggregate(aggregate) = &mut node.op {
            if let Some(lookups) = self.extremes_by_index(aggregate, &node.inputs[0])? {
                return self.operator(lookups, Vec::new(), want);
            }
            let shared = share_arguments(aggregate, self.columns);
            node.inputs[0] = take_node(&mut node.inputs[0]).compute(shared);
        }
        let mut columns = node.op.read_columns();
        columns.extend(want.columns);
        let want = Want { columns: &columns, ..want };
        match node.op {
            Operator::Compute(_) => return self.compute(node, conditions(), want),
            Operator::Sort { .. } => return self.sort(node, conditions(), want).map(Built::from),
            // The barrier of a view, which has conditions to hand down.
            Operator::Limit { count: None, offset: None, .. } => {}
            Operator::Limit { .. } => return self.limit(node, want).map(Built::from),
            Operator::Aggregate(aggregate) if aggregate.sets.is_none() && !aggregate.keys.is_empty() => {
                return self.grouping(aggregate, node.inputs.remove(0), conditions(), want);
            }
            Operator::Window(window) => {
                return self.window(window, node.inputs.remove(0), conditions(), want).map(Built::from);
            }
            Operator::Unique(_) => return self.unique(node, conditions(), want).map(Built::from),
            Operator::Append { ref sources, .. } => {
                // Each input is asked for its own columns alone, or many inputs would take quadratic time.
                let inputs = node.inputs.into_iter().zip(sources);
                let rows = want.rows.filter(|_| want.order.is_empty());
                let inputs = inputs.map(|(input, own)| {
                    let own = own.iter().copied().collect();
                    Ok(self.build(input, conditions(), Want { rows, ..Want::all(&own) })?.node)
                });
                let inputs = inputs.collect::<Result<_>>()?;
                return self.finish(node.op, inputs).map(Built::from);
            }
            _ => {}
        }
        let streams = matches!(node.op, Operator::LockRows(_)) && want.order.is_empty();
        let want = Want { rows: want.rows.filter(|_| streams), ..Want::all(&columns) };
        let mut inputs = Vec::with_capacity(node.inputs.len());
        for input in node.inputs {
            let input = self.build(input, conditions(), want)?.node;
            if inputs.is_empty() {
                self.note_common_table(&node.op, input.estimate);
            }
            inputs.push(input);
        }
        self.finish(node.op, inputs).map(Built::from)
    }

    /// The first input of a WITH or of a recursion is what its second one reads.
    fn note_common_table(&mut self, op: &Operator, query: Estimate) {
        match op {
            Operator::With(cte) => {
                self.common_tables.insert(cte.id, (query, cte.columns.clone()));
            }
            Operator::Recursive { id, sources, .. } => {
                let round = Estimate { rows: query.rows * RECURSION_ROUNDS, ..query };
                self.common_tables.insert(*id, (round, sources[0].clone()));
            }
            _ => {}
        }
    }

    /// Puts an operator over inputs that are built.
    pub fn finish(&mut self, op: Operator, inputs: Vec<Node>) -> Result<Node> {
        self.finish_for(op, inputs, None)
    }

    /// Only the first `rows` input rows will probably be read.
    pub(super) fn finish_for(&mut self, op: Operator, inputs: Vec<Node>, rows: Option<f64>) -> Result<Node> {
        let settings = self.context.settings;
        let input = inputs.first().map(|input| input.estimate).unwrap_or_default();
        let per_row =
            |rows: f64, cost: f64| Estimate { rows, total_cost: input.total_cost + rows * cost, ..input };
        let estimate = match &op {
            Operator::Values { columns, rows } => Estimate {
                width_bytes: self.width_bytes(columns),
                ..per_row(rows.len() as f64, settings.cpu_tuple_cost)
            },
            Operator::Compute(values) => {
                self.note_copies(values);
                let cost = settings.expression_cost(values.iter().map(|(_, value)| value));
                Estimate {
                    width_bytes: input.width_bytes + self.width_bytes(&op.defined_columns()),
                    ..per_row(input.rows, cost)
                }
            }
            Operator::Expand(expand) => {
                let rows = clamp_rows(input.rows * self.expansion(expand));
                Estimate {
                    width_bytes: input.width_bytes + self.width_bytes(&op.defined_columns()),
                    ..per_row(rows, settings.cpu_tuple_cost)
                }
            }
            Operator::Aggregate(aggregate) => Estimate {
                width_bytes: self.width_bytes(&op.defined_columns()),
                ..self.aggregate_estimate(aggregate, &op, input)
            },
            Operator::Unique(keys) => {
                let keys: Vec<_> = keys.iter().map(|key| self.column_expr(key.column)).collect();
                Estimate {
                    rows: self.estimator().groups(keys.iter(), input.rows),
                    ..per_row(input.rows, settings.cpu_operator_cost)
                }
            }
            Operator::Append { .. } => appended(&inputs, 1.0),
            Operator::Recursive { .. } => appended(&inputs, RECURSION_ROUNDS),
            Operator::With(_) => {
                let body = inputs[1].estimate;
                Estimate {
                    startup_cost: body.startup_cost + input.total_cost,
                    total_cost: body.total_cost + input.total_cost,
                    ..body
                }
            }
            Operator::CteScan { id, columns, .. } => {
                let (query, sources) = self.common_tables.get(id).cloned().unwrap_or_default();
                columns.iter().zip(sources).for_each(|(&copy, source)| self.relations.add_copy(copy, source));
                Estimate {
                    width_bytes: query.width_bytes,
                    ..per_row(clamp_rows(query.rows), settings.cpu_tuple_cost)
                }
            }
            _ => per_row(input.rows, settings.cpu_tuple_cost),
        };
        let runs = input.rows.max(1.0);
        self.plan_subqueries(Node { op, inputs, estimate }, runs, rows.map_or(runs, |rows| rows.min(runs)))
    }

    pub fn column_expr(&self, column: ColumnId) -> Expr {
        Expr::column(column, self.columns[column].ty)
    }

    /// A new column of the same type.
    pub fn column_like(&mut self, column: ColumnId) -> ColumnId {
        self.columns.add_computed(self.columns[column].ty)
    }

    fn width_bytes(&self, columns: &[ColumnId]) -> u32 {
        columns.iter().map(|&column| type_width_bytes(self.columns[column].ty)).sum()
    }

    fn note_copies(&mut self, definitions: &[(ColumnId, Expr)]) {
        for (copy, value) in definitions {
            if let Some(original) =
                plain(value).as_column().filter(|&it| self.columns[it].ty.layout() == value.ty.layout())
            {
                self.relations.add_copy(*copy, original);
            }
        }
    }

    fn aggregate_estimate(&mut self, aggregate: &Aggregate, op: &Operator, input: Estimate) -> Estimate {
        self.note_copies(&aggregate.keys);
        let settings = self.context.settings;
        let sets = aggregate.sets.as_ref().map_or(1.0, |sets| sets.sets.len() as f64);
        let groups = self.estimator().groups(aggregate.keys.iter().map(|(_, key)| key), input.rows);
        let row_cost =
            settings.expression_cost(op.exprs()) + aggregate.calls.len() as f64 * settings.cpu_operator_cost;
        let hashing_cost = match aggregate.keys.len() {
            0 => 0.0,
            _ if aggregate.has_sorted_input => input.rows * settings.cpu_tuple_cost,
            _ => {
                settings.hash_probe_cost(input.rows, groups)
                    + settings.hash_build_cost(groups, input.width_bytes)
            }
        };
        let startup_cost = input.total_cost + sets * (input.rows * row_cost + hashing_cost);
        Estimate {
            rows: groups * sets,
            startup_cost,
            total_cost: startup_cost + groups * settings.cpu_tuple_cost,
            ..input
        }
    }

    /// The rows that each input row becomes.
    fn expansion(&mut self, expand: &Expand) -> f64 {
        let mut longest = 0.0_f64;
        for call in &expand.calls {
            self.needs_values |=
                call.routine.function.name != "unnest" && call.args.iter().any(has_parameter);
            let rows = clamp_rows(self.set_rows(call).unwrap_or(DEFAULT_SET_ROWS));
            self.relations.add_series(call.output, rows);
            longest = longest.max(rows);
        }
        longest
    }

    fn set_rows(&self, SetCall { output, routine, args }: &SetCall) -> Option<f64> {
        let estimator = self.estimator();
        match built_in_name(routine)? {
            "unnest" => return Some(estimator.array_length(args.first()?) as f64),
            "generate_series" => {}
            _ => return None,
        }
        let vector = |arg: &Expr| Some(estimator.value(arg)?.to_vector(arg.ty.layout()));
        let values = args.iter().map(vector).collect::<Option<Vec<_>>>()?;
        let call = Call {
            args: &values.iter().collect::<Vec<_>>(),
            types: &args.iter().map(|arg| arg.ty).collect::<Vec<_>>(),
            result: self.columns[*output].ty,
            collation: routine.collation,
            rows: 1,
            host: self.context.host,
        };
        Some(routine.function.open(&call, 0).ok()?.remaining_rows()? as f64)
    }
}

/// The rows of the first input, and then `repeats` times those of the others.
fn appended(inputs: &[Node], repeats: f64) -> Estimate {
    let first = inputs[0].estimate;
    let rest =
        |part: fn(&Estimate) -> f64| repeats * inputs[1..].iter().map(|it| part(&it.estimate)).sum::<f64>();
    Estimate {
        rows: first.rows + rest(|it| it.rows),
        total_cost: first.total_cost + rest(|it| it.total_cost),
        ..first
    }
}
