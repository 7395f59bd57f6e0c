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

    /// Replaces `keys` with those of `batch`.
    pub fn encode(&self, batch: &Batch, keys: &mut ByteRows) {
        keys.clear();
        self.codec.encode(&batch.project(self.positions.iter().copied()).columns, keys);
    }
}

pub(crate) struct Runs {
    keys: Arc<RunKeys>,
    last_key: LastKey,
    encoded: ByteRows,
}

impl Runs {
    pub fn new(keys: Arc<RunKeys>) -> Self {
        Self { keys, last_key: LastKey::default(), encoded: ByteRows::default() }
    }

    /// The rows whose keys differ from the row before, which may be in the previous batch. There is at least
    /// one key.
    pub fn starts(&mut self, batch: &Batch) -> Vec<u32> {
        self.keys.encode(batch, &mut self.encoded);
        self.last_key.starts(&self.encoded)
    }
}

/// The key of the row before a batch.
#[derive(Default)]
pub(crate) struct LastKey(Option<Vec<u8>>);

impl LastKey {
    /// The rows whose keys differ from the row before.
    pub fn starts(&mut self, keys: &ByteRows) -> Vec<u32> {
        let earlier = std::iter::once(self.0.as_deref()).chain(keys.iter().map(Some));
        let pairs = (0..).zip(earlier.zip(keys.iter()));
        let starts = pairs.filter(|&(_, (earlier, key))| earlier != Some(key)).map(|(row, _)| row).collect();
        self.0 = keys.iter().next_back().map(<[u8]>::to_vec);
        starts
    }
}
