//! Functions of `point`. As in PostgreSQL, coordinates that differ by a millionth or less count as the same.

use stampede_base::Result;
use stampede_types::Type;

use crate::declare::*;
use crate::number::add_floats;

const TOLERANCE: f64 = 1e-6;

type Point = [f64; 2];

pub(crate) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "point" (FLOAT8, FLOAT8) -> POINT = rows(|x: f64, y: f64| [x, y]);
        "<->" (POINT, POINT) -> FLOAT8 = rows(|a: Point, b: Point| (a[0] - b[0]).hypot(a[1] - b[1]));
        "+" (POINT, POINT) -> POINT = rows(add);
        "-" (POINT, POINT) -> POINT = rows(|a: Point, b: Point| add(a, [-b[0], -b[1]]));
        "~=" (POINT, POINT) -> BOOL = rows(is_same);
        "<>" (POINT, POINT) -> BOOL = rows(|a, b| !is_same(a, b));
        "<<" (POINT, POINT) -> BOOL = rows(|a: Point, b: Point| a[0] + TOLERANCE < b[0]);
        ">>" (POINT, POINT) -> BOOL = rows(|a: Point, b: Point| a[0] > b[0] + TOLERANCE);
        "<<|" (POINT, POINT) -> BOOL = rows(|a: Point, b: Point| a[1] + TOLERANCE < b[1]);
        "|>>" (POINT, POINT) -> BOOL = rows(|a: Point, b: Point| a[1] > b[1] + TOLERANCE);
    }
}

fn add(a: Point, b: Point) -> Result<Point> {
    let sum = |axis: usize| add_floats(a[axis], b[axis]).map_err(|fault| fault.error(Type::FLOAT8));
    Ok([sum(0)?, sum(1)?])
}

fn is_same(a: Point, b: Point) -> bool {
    a.into_iter().zip(b).all(|(a, b)| a == b || (a - b).abs() <= TOLERANCE || a.is_nan() && b.is_nan())
}
