//! Pictures of numbers.

use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Result};

use super::{Piece, pieces, take};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Nine,
    Zero,
    Point,
    Group,
    Currency,
    Sign,
    Minus,
    Plus,
    PlusOrMinus,
    Brackets,
    Roman { is_upper: bool },
    Ordinal { is_upper: bool },
    Shift,
    Exponent,
    Fill,
    Ignored,
}

#[derive(Default)]
pub(super) struct Picture {
    pub(super) pieces: Vec<Piece<Mark>>,
    pub(super) whole_digits: usize,
    pub(super) decimals: usize,
    /// The digits after a `V`.
    pub(super) shift: usize,
    /// The first place that shows a leading zero.
    pub(super) first_zero: Option<usize>,
    /// How many digits come up to and with the last `0`.
    pub(super) zeros_end: usize,
    /// Whether an `S` has a whole digit after it.
    pub(super) sign_leads: bool,
    seen: Vec<Mark>,
}

fn mark(text: &mut &str) -> Option<Mark> {
    use Mark::*;
    #[rustfmt::skip]
    const MARKS: [(&str, Mark); 20] = [
        ("9", Nine), ("0", Zero), (".", Point), ("D", Point), (",", Group), ("G", Group), ("L", Currency),
        ("SG", PlusOrMinus), ("SP", Ignored), ("S", Sign), ("MI", Minus), ("PL", Plus), ("PR", Brackets),
        ("RN", Roman { is_upper: true }), ("TH", Ordinal { is_upper: true }), ("V", Shift), ("EEEE", Exponent),
        ("FM", Fill), ("B", Ignored), ("C", Ignored),
    ];
    MARKS.iter().find_map(|&(word, mark)| {
        let is_upper = take(text, word)? == word;
        Some(match mark {
            Roman { .. } => Roman { is_upper },
            Ordinal { .. } => Ordinal { is_upper },
            _ => mark,
        })
    })
}

pub(super) fn parse(text: &str) -> Result<Picture> {
    let (pieces, mut picture) = (pieces(text, mark), Picture::default());
    for piece in &pieces {
        if let Piece::Keyword(mark) = *piece {
            picture.objection(mark).map_or(Ok(()), |message| Err(Error::new(SYNTAX_ERROR, message)))?;
            picture.add(mark);
        }
    }
    if picture.is_roman()
        && picture.seen.iter().any(|mark| !matches!(mark, Mark::Roman { .. } | Mark::Fill | Mark::Nine))
    {
        return Err(Error::new(SYNTAX_ERROR, "\"RN\" is incompatible with other formats")
            .detail("\"RN\" may only be used together with \"FM\"."));
    }
    Ok(Picture { pieces, ..picture })
}

impl Picture {
    #[inline]
    pub(super) fn has(&self, mark: Mark) -> bool {
        self.seen.contains(&mark)
    }

    pub(super) fn is_roman(&self) -> bool {
        self.seen.iter().any(|mark| matches!(mark, Mark::Roman { .. }))
    }

    fn objection(&self, mark: Mark) -> Option<&'static str> {
        use Mark::*;
        let has_any = |marks: &[Mark]| marks.iter().any(|&mark| self.has(mark));
        Some(match mark {
            Exponent if self.has(Exponent) => r#"cannot use "EEEE" twice"#,
            _ if self.has(Exponent) => r#""EEEE" must be the last pattern used"#,
            Nine if self.has(Brackets) => r#""9" must be ahead of "PR""#,
            Zero if self.has(Brackets) => r#""0" must be ahead of "PR""#,
            Point if self.has(Point) => "multiple decimal points",
            Point | Shift if self.has(if mark == Point { Shift } else { Point }) => {
                r#"cannot use "V" and decimal point together"#
            }
            Sign if self.has(Sign) => r#"cannot use "S" twice"#,
            Sign if has_any(&[Plus, Minus, PlusOrMinus, Brackets]) => {
                r#"cannot use "S" and "PL"/"MI"/"SG"/"PR" together"#
            }
            Minus if self.has(Sign) => r#"cannot use "S" and "MI" together"#,
            Plus if self.has(Sign) => r#"cannot use "S" and "PL" together"#,
            PlusOrMinus if self.has(Sign) => r#"cannot use "S" and "SG" together"#,
            Brackets if has_any(&[Sign, Plus, Minus, PlusOrMinus]) => {
                r#"cannot use "PR" and "S"/"PL"/"MI"/"SG" together"#
            }
            Roman { .. } if self.is_roman() => r#"cannot use "RN" twice"#,
            Exponent if has_any(&[Fill, Sign, Brackets, Minus, Plus, PlusOrMinus, Shift]) => {
                r#""EEEE" is incompatible with other formats"#
            }
            _ => return None,
        })
    }

    fn add(&mut self, mark: Mark) {
        match mark {
            Mark::Nine if self.has(Mark::Shift) => self.shift += 1,
            Mark::Nine | Mark::Zero if self.has(Mark::Point) => self.decimals += 1,
            Mark::Nine | Mark::Zero => {
                self.first_zero = self.first_zero.or((mark == Mark::Zero).then_some(self.whole_digits));
                self.whole_digits += 1;
                self.sign_leads = self.has(Mark::Sign);
            }
            _ => {}
        }
        if mark == Mark::Zero {
            self.zeros_end = self.whole_digits + self.decimals;
        }
        if !self.has(mark) {
            self.seen.push(mark);
        }
    }
}
