//! Windows and their frames.

use stampede_base::sqlstate::WINDOWING_ERROR;

use super::*;

impl Parser<'_> {
    pub(super) fn over(&mut self) -> Result<Over> {
        Ok(if self.at(LeftParen) {
            Over::Window(Box::new(self.window()?))
        } else {
            Over::Named(self.ident()?)
        })
    }

    pub(in crate::parser) fn window(&mut self) -> Result<Window> {
        let offset = self.offset();
        self.parenthesized(|parser| {
            let at_clause = matches!(parser.peek(), PARTITION | RANGE | ROWS | GROUPS);
            Ok(Window {
                base: if at_clause { None } else { parser.optional_ident()? },
                partition_by: parser.list_clause(&[PARTITION, BY], Self::expr)?,
                order_by: parser.order_by()?,
                frame: parser.frame()?,
                offset,
            })
        })
    }

    fn frame(&mut self) -> Result<Option<Frame>> {
        let units = [(RANGE, FrameUnit::Range), (ROWS, FrameUnit::Rows), (GROUPS, FrameUnit::Groups)];
        let Some(unit) = self.eat_choice(&units) else { return Ok(None) };
        let has_end = self.eat(BETWEEN);
        let (start_offset, start) = (self.offset(), self.frame_bound()?);
        let (end_offset, end) = if has_end {
            self.expect(AND)?;
            (self.offset(), self.frame_bound()?)
        } else {
            (start_offset, FrameBound::CurrentRow)
        };
        use FrameBound::*;
        let (problem, offset) = match (&start, &end) {
            (UnboundedFollowing, _) => ("frame start cannot be UNBOUNDED FOLLOWING", start_offset),
            (_, UnboundedPreceding) => ("frame end cannot be UNBOUNDED PRECEDING", end_offset),
            (Following(_), _) if !has_end => {
                ("frame starting from following row cannot end with current row", end_offset)
            }
            (CurrentRow, Preceding(_)) => {
                ("frame starting from current row cannot have preceding rows", end_offset)
            }
            (Following(_), Preceding(_) | CurrentRow) => {
                ("frame starting from following row cannot have preceding rows", end_offset)
            }
            _ => {
                return Ok(Some(Frame {
                    unit,
                    is_between: has_end,
                    start,
                    end,
                    exclusion: self.frame_exclusion()?,
                }));
            }
        };
        Err(Error::new(WINDOWING_ERROR, problem).at(offset))
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        let bound = match self.peek_two() {
            (UNBOUNDED, PRECEDING) => FrameBound::UnboundedPreceding,
            (UNBOUNDED, FOLLOWING) => FrameBound::UnboundedFollowing,
            (CURRENT, ROW) => FrameBound::CurrentRow,
            _ => {
                let distance = self.expr()?;
                let precedes = self.expect_choice(&[(PRECEDING, true), (FOLLOWING, false)])?;
                return Ok(if precedes {
                    FrameBound::Preceding(distance)
                } else {
                    FrameBound::Following(distance)
                });
            }
        };
        self.skip(2);
        Ok(bound)
    }

    fn frame_exclusion(&mut self) -> Result<FrameExclusion> {
        if !self.eat(EXCLUDE) || self.eat_phrase(&[NO, OTHERS])? {
            return Ok(FrameExclusion::NoOthers);
        }
        if self.eat_phrase(&[CURRENT, ROW])? {
            return Ok(FrameExclusion::CurrentRow);
        }
        self.expect_choice(&[(GROUP, FrameExclusion::Group), (TIES, FrameExclusion::Ties)])
    }
}
