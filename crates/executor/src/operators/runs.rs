//! Finds where runs of equal keys start in sorted rows.

use std::sync::Arc;

use stampede_base::Result;
use stampede_plan::{ColumnId, SortKey};
use stampede_types::KeyCodec;
use stampede_vector::{Batch, ByteRows};

use crate::compile::{Compiler, positions};

pub(crate) struct RunKeys {
    codec: KeyCodec,
    positions: Vec<usize>,
}

impl RunKeys {
    /// Batches will have the columns `input`.
    pub fn new(compiler: &Compiler<'_>, keys: &[SortKey], input: &[ColumnId]) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            codec: KeyCodec::new(keys.iter().map(|key| (compiler.type_of(key.column), key.order))),
            positions: positions(keys.iter().map(|key| key.column), input)?,
        }))
    }
}

pub(crate) struct Runs {
    keys: Arc<RunKeys>,
    last_key: Option<Vec<u8>>,
    encoded: ByteRows,
}

impl Runs {
    pub fn new(keys: Arc<RunKeys>) -> Self {
        Self { keys, last_key: None, encoded: ByteRows::default() }
    }

    /// The rows whose keys differ from the row before, which may be in the previous batch. There is at least
    /// one key.
    pub fn starts(&mut self, batch: &Batch) -> Vec<u32> {
        self.encoded.clear();
        self.keys
            .codec
            .encode(&batch.project(self.keys.positions.iter().copied()).columns, &mut self.encoded);
        let earlier = std::iter::once(self.last_key.as_deref()).chain(self.encoded.iter().map(Some));
        let pairs = (0..).zip(earlier.zip(self.encoded.iter()));
        let starts = pairs.filter(|&(_, (earlier, key))| earlier != Some(key)).map(|(row, _)| row).collect();
        self.last_key = self.encoded.iter().next_back().map(<[u8]>::to_vec);
        starts
    }
}
