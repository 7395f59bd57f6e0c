//! The window functions that tell where a row stands, or fetch a value from another.

use stampede_base::sqlstate::{INVALID_ARGUMENT_FOR_NTH_VALUE, INVALID_ARGUMENT_FOR_NTILE};
use stampede_base::{Error, Result};
use stampede_functions::WindowFunction;
use stampede_vector::Vector;

use super::calls::Call;
use super::frame::Pieces;
use super::held::Inputs;
use super::outline::Spot;

/// `frames` is read only by the functions that use them. `ntile` keeps `tiles_start` between batches.
pub(super) fn compute(
    function: WindowFunction,
    call: &Call,
    inputs: &Inputs,
    spots: &[Spot],
    frames: impl Iterator<Item = Pieces>,
    tiles_start: &mut usize,
) -> Result<Vector> {
    let count =
        |before: fn(&Spot) -> usize| Vector::from_vec(spots.iter().map(|it| before(it) as i64 + 1).collect());
    let ratio = |parts: fn(&Spot) -> [usize; 2]| {
        Vector::from_vec(
            spots.iter().map(parts).map(|[part, whole]| part as f64 / whole.max(1) as f64).collect(),
        )
    };
    let value = |row: Option<usize>| Ok(row.and_then(|row| inputs.get(call.args.start, row)));
    match function {
        WindowFunction::RowNumber => Ok(count(|it| it.row - it.partition.start)),
        WindowFunction::Rank => Ok(count(|it| it.peers.start - it.partition.start)),
        WindowFunction::DenseRank => Ok(count(|it| it.group - it.first_group)),
        WindowFunction::PercentRank => {
            Ok(ratio(|it| [it.peers.start - it.partition.start, it.partition.len() - 1]))
        }
        WindowFunction::CumeDist => Ok(ratio(|it| [it.peers.end - it.partition.start, it.partition.len()])),
        WindowFunction::Ntile => tiles(call, inputs, spots, tiles_start),
        WindowFunction::Lag => collect(call, spots.iter().map(|spot| Ok(shifted(call, inputs, spot, -1)))),
        WindowFunction::Lead => collect(call, spots.iter().map(|spot| Ok(shifted(call, inputs, spot, 1)))),
        WindowFunction::FirstValue => collect(call, frames.map(|frame| value(nth_row(frame, 0)))),
        WindowFunction::LastValue => {
            collect(call, frames.map(|frame| value(frame.into_iter().flatten().next_back())))
        }
        WindowFunction::NthValue => {
            let values = spots.iter().zip(frames).map(|(spot, frame)| {
                match inputs.integer(call.args.start + 1, spot.row) {
                    None => Ok(None),
                    Some(..=0) => Err(Error::new(
                        INVALID_ARGUMENT_FOR_NTH_VALUE,
                        "argument of nth_value must be greater than zero",
                    )),
                    Some(nth) => value(nth_row(frame, nth as usize - 1)),
                }
            });
            collect(call, values)
        }
    }
}

fn collect<'a>(call: &Call, values: impl Iterator<Item = Result<Option<&'a [u8]>>>) -> Result<Vector> {
    let mut results = Vector::with_capacity(call.result.layout(), values.size_hint().0);
    for value in values {
        results.push(value?);
    }
    Ok(results)
}

fn nth_row(frame: Pieces, skipped: usize) -> Option<usize> {
    frame.into_iter().flatten().nth(skipped)
}

#[inline]
fn shifted<'a>(call: &Call, inputs: &'a Inputs, spot: &Spot, direction: isize) -> Option<&'a [u8]> {
    let mut args = call.args.clone();
    let (value, offset, default) = (args.next()?, args.next(), args.next());
    let offset = offset.map_or(Some(1), |offset| inputs.integer(offset, spot.row))?;
    match spot.row.checked_add_signed(offset as isize * direction).filter(|row| spot.partition.contains(row))
    {
        Some(row) => inputs.get(value, row),
        None => inputs.get(default?, spot.row),
    }
}

/// Tiles start at the partition's first row that gives their number, but are sized for all of its rows. The
/// earlier tiles take the rows that are left over.
fn tiles(call: &Call, inputs: &Inputs, spots: &[Spot], first: &mut usize) -> Result<Vector> {
    let mut results = Vector::with_capacity(call.result.layout(), spots.len());
    for spot in spots {
        *first = spot.partition.start.max(*first);
        while *first < spot.row && inputs.integer(call.args.start, *first).is_none() {
            *first += 1;
        }
        match inputs.integer(call.args.start, *first) {
            None => results.push_null(),
            Some(..=0) => {
                return Err(Error::new(
                    INVALID_ARGUMENT_FOR_NTILE,
                    "argument of ntile must be greater than zero",
                ));
            }
            Some(tiles) => {
                let (size, larger) =
                    (spot.partition.len() / tiles as usize, spot.partition.len() % tiles as usize);
                let row = spot.row - *first;
                let tile = if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size };
                results.push_fixed(tile as i32 + 1);
            }
        }
    }
    Ok(results)
}
