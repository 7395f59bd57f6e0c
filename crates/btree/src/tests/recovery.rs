use super::*;

/// Changes the tree until the disk fails. Returns the last durable model, and the operations since.
fn run_until_crash(
    fixture: &Fixture,
    shape: Shape,
    mut model: Model,
    random: &mut Rng,
) -> (Model, Vec<(Operation, Owned)>) {
    loop {
        let (durable, mut operations) = (model.clone(), Vec::new());
        let insert_percent = random.choice([20, 90]).unwrap();
        let changed = (0..random.usize(1..shape.plenty() / 8)).try_for_each(|_| {
            let (operation, entry) = Operation::draw(shape, &model, insert_percent, random);
            operations.push((operation, entry.clone()));
            operation.run(&entry, fixture.tree(), &mut model)
        });
        let synced = changed.and_then(|()| match random.u32(..4) {
            0 => fixture.pager.checkpoint(&Vec::new),
            _ => fixture.pager.flush(fixture.pager.log_end()),
        });
        if synced.is_err() {
            return (durable, operations);
        }
    }
}

#[test]
fn a_crash_keeps_what_was_flushed_and_a_prefix_of_the_rest() {
    for (seed, shape) in (0..).zip(Shape::ALL) {
        let (disk, random) = (SimDisk::new(seed), &mut Rng::with_seed(seed));
        let (mut fixture, mut model) = (Fixture::with_empty_tree(&disk), Model::new());
        fixture.pager.flush(fixture.pager.log_end()).unwrap();
        for _ in 0..8 {
            disk.crash_after(random.u64(1..40));
            let (mut expected, operations) = run_until_crash(&fixture, shape, model, random);
            let id = fixture.file.id();
            drop(fixture);
            disk.restart();
            let pager = Fixture::open(&disk).unwrap();
            fixture = Fixture { file: pager.file(id).unwrap(), pager };
            fixture.tree().check().unwrap();
            model = fixture.model();
            let mut operations = operations.into_iter();
            while expected != model {
                let (operation, entry) =
                    operations.next().expect("no prefix of the operations gives this tree");
                operation.predict(&entry, &mut expected);
            }
        }
    }
}
