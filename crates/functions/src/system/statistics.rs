//! Control of the counts that the statistics views show.

use crate::Host;
use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, VOLATILE.parallel_restricted();
        "pg_stat_reset" () -> VOID = rows(|host: &dyn Host| host.reset_statistics(None));
        "pg_stat_reset_single_table_counters" (OID) -> VOID =
            rows(|host: &dyn Host, relation| host.reset_statistics(Some(relation)));
        // The views always show the present counts.
        "pg_stat_clear_snapshot" | "pg_stat_force_next_flush" () -> VOID = rows(|_: &dyn Host| ());
    }
}
