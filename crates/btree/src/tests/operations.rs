use std::ops::Bound;

use stampede_base::sqlstate::{INDEX_CORRUPTED, PROGRAM_LIMIT_EXCEEDED};
use stampede_pager::Page;

use super::*;
use crate::node::{NODE_KIND, Node};

fn assert_ranges_agree(fixture: &Fixture, model: &Model, shape: Shape, random: &mut Rng) {
    for _ in 0..6 {
        let [low, high] = [(); 2].map(|()| {
            let mut key = shape.draw(random).key;
            key.truncate(key.len() - random.usize(..3).min(key.len()));
            random.choice([Bound::Unbounded, Bound::Included(key.clone()), Bound::Excluded(key)]).unwrap()
        });
        let is_within = |key: &Vec<u8>, bound: &Bound<Vec<u8>>, side| match bound {
            Bound::Unbounded => true,
            Bound::Included(prefix) => key.starts_with(prefix) || key.cmp(prefix) == side,
            Bound::Excluded(prefix) => !key.starts_with(prefix) && key.cmp(prefix) == side,
        };
        let mut expected: Vec<_> = model.clone().into_iter().collect();
        expected.retain(|(e, _)| is_within(&e.key, &low, 1.cmp(&0)) && is_within(&e.key, &high, 0.cmp(&1)));
        let range = Range::new(low.as_ref().map(Vec::as_slice), high.as_ref().map(Vec::as_slice));
        let limit = random.choice([3, 100, usize::MAX]).unwrap();
        let parts = fixture.tree().split_range(&range, random.usize(1..9)).unwrap();
        let forward = parts.into_iter().flat_map(|part| fixture.scan(part, Direction::Forward, limit));
        assert!(forward.eq(expected.iter().cloned()), "{shape:?}");
        assert!(
            fixture.scan(range, Direction::Backward, limit).iter().eq(expected.iter().rev()),
            "{shape:?}"
        );
    }
}

fn assert_probes_agree(fixture: &Fixture, model: &Model, shape: Shape, random: &mut Rng) {
    let mut found = Found::default();
    for _ in 0..20 {
        let fresh = shape.draw(random);
        let key =
            &model.range(&fresh..).next().filter(|_| random.bool()).map_or(&fresh, |(entry, _)| entry).key;
        found.clear();
        fixture.tree().find(key, &mut found).unwrap();
        let expected =
            model.range(Owned::new(&key[..], nth_row(0))..).take_while(|(entry, _)| entry.key == *key);
        assert!(contents(&found).iter().map(|(entry, mark)| (entry, mark)).eq(expected), "{shape:?}");
    }
}

#[test]
fn random_operations_agree_with_the_model() {
    for (seed, shape) in (0..).zip(Shape::ALL) {
        let (fixture, mut model) = (Fixture::with_empty_tree(&SimDisk::new(seed)), Model::new());
        let random = &mut Rng::with_seed(seed);
        for insert_percent in [90, 10] {
            for _ in 0..shape.plenty() {
                let (operation, entry) = Operation::draw(shape, &model, insert_percent, random);
                operation.run(&entry, fixture.tree(), &mut model).unwrap();
            }
            let summary = fixture.assert_holds(&model);
            assert!(summary.height > 1 && summary.lost_pages == 0, "{shape:?} {summary:?}");
            assert_ranges_agree(&fixture, &model, shape, random);
            assert_probes_agree(&fixture, &model, shape, random);
        }
        let mut entries: Vec<_> = model.into_keys().collect();
        random.shuffle(&mut entries);
        entries.iter().for_each(|entry| purge(fixture.tree(), entry));
        let Summary { leaves, overflow_pages, lost_pages, .. } = fixture.assert_holds(&Model::new());
        assert_eq!((leaves, overflow_pages, lost_pages), (1, 0, 0), "{shape:?}");
    }
}

#[test]
fn marking_and_purging_in_bulk_agree_with_the_model() {
    for (seed, shape) in (0..).zip(Shape::ALL) {
        let (fixture, mut model) = (Fixture::with_empty_tree(&SimDisk::new(seed)), Model::new());
        let (tree, random) = (fixture.tree(), &mut Rng::with_seed(seed));
        for _ in 0..shape.plenty() {
            Operation::Insert.run(&shape.draw(random), tree, &mut model).unwrap();
        }
        for (is_marked, percent) in [(true, 60), (false, 30), (true, 1)] {
            let mut chosen: Vec<_> = model.keys().filter(|_| random.u32(..100) < percent).cloned().collect();
            chosen.push(shape.draw(random));
            random.shuffle(&mut chosen);
            chosen.iter().for_each(|entry| _ = Operation::SetMark(is_marked).predict(entry, &mut model));
            tree.set_marks(&mut Vec::from_iter(chosen.iter().map(Owned::entry)), is_marked, WRITER).unwrap();
            fixture.assert_holds(&model);
        }
        for percent in [1, 20] {
            let gone: Vec<_> = model.extract_if(.., |_, _| random.u32(..100) < percent).collect();
            tree.remove_all(&mut Vec::from_iter(gone.iter().map(|(entry, _)| entry.entry()))).unwrap();
            fixture.assert_holds(&model);
        }
        let mut all = Vec::from_iter(model.keys().map(Owned::entry));
        let marked = Vec::from_iter(model.iter().filter(|it| *it.1).map(|it| it.0.entry()));
        assert_eq!(tree.remove_settled(&mut all, WRITER).unwrap(), marked, "{shape:?}");
        fixture.assert_holds(&model);
        assert_eq!(tree.remove_settled(&mut all, TxnId(WRITER.0 + 1)).unwrap(), []);
        model.retain(|_, is_marked| !*is_marked);
        assert_eq!(fixture.assert_holds(&model).lost_pages, 0, "{shape:?}");
    }
}

#[test]
fn a_queue_stops_growing() {
    let fixture = Fixture::with_empty_tree(&SimDisk::new(1));
    let job = |n| Owned::new(padded_key(0, n, 500), nth_row(n % 1000));
    let mut sizes = Vec::new();
    for n in 0..3000 {
        fixture.tree().insert(job(n).entry(), WRITER).unwrap();
        if n >= 300 {
            purge(fixture.tree(), &job(n - 300));
        }
        sizes.push(fixture.file.page_count());
    }
    assert_eq!(sizes[1000], sizes[2999]);
}

#[test]
fn ascending_keys_and_growing_runs_of_duplicates_fill_their_leaves() {
    const ENTRIES: u32 = 30_000;
    for key in [|n| int_key(n), |n| padded_key(0, n % 2, 30)] {
        let fixture = Fixture::with_empty_tree(&SimDisk::new(1));
        for n in 0..ENTRIES {
            fixture.tree().insert(Owned::new(key(n), nth_row(n * 50)).entry(), WRITER).unwrap();
        }
        let leaves = fixture.tree().check().unwrap().leaves;
        // Two bytes of key and three of row id, with a leaf to spare.
        assert!(leaves <= ENTRIES * 5 / 16_000 + 1, "{leaves}");
    }
}

#[test]
fn a_split_passes_on_the_highest_writer() {
    let fixture = Fixture::with_empty_tree(&SimDisk::new(1));
    for n in 0..50 {
        fixture
            .tree()
            .insert(Owned::new(padded_key(0, n, 1000), nth_row(n)).entry(), TxnId(99 - u64::from(n)))
            .unwrap();
    }
    let mut found = Found::rows_only();
    fixture.tree().find(&padded_key(0, 49, 1000), &mut found).unwrap();
    assert_eq!((found.rows(), found.highest_writer()), (&[nth_row(49)][..], TxnId(99)));
}

#[test]
fn an_entry_past_the_limit_is_refused() {
    let fixture = Fixture::with_empty_tree(&SimDisk::new(1));
    let insert = |size| fixture.tree().insert(Owned::new(vec![1; size], nth_row(1)).entry(), WRITER);
    assert_eq!(insert(MAX_ENTRY_BYTES + 1).unwrap_err().code, PROGRAM_LIMIT_EXCEEDED);
    assert_eq!(insert(MAX_ENTRY_BYTES).unwrap(), None);
    assert_eq!(insert(MAX_ENTRY_BYTES).unwrap(), Some(false));
}

#[test]
fn the_checker_finds_entries_out_of_order() {
    let fixture = Fixture::with_empty_tree(&SimDisk::new(1));
    for key in [b"apple", b"melon"] {
        fixture.tree().insert(Owned::new(*key, nth_row(1)).entry(), WRITER).unwrap();
    }
    let mut root = fixture.pager.write(&fixture.file, PageNo(0)).unwrap();
    let body = root.unlogged_mut().body_mut();
    body[body.windows(5).position(|bytes| bytes == b"apple").unwrap()] = b'z';
    drop(root);
    assert_eq!(fixture.tree().check().unwrap_err().code, INDEX_CORRUPTED);
}

#[test]
fn searching_a_page_of_garbage_does_not_panic() {
    let (mut page, mut random) = (Page::boxed(), Rng::with_seed(1));
    page.set_kind(NODE_KIND);
    random.fill(page.body_mut());
    for _ in 0..20_000 {
        page.body_mut()[..48].fill_with(|| random.choice([0, 0, 0, 0, 1, 3, 40, 255]).unwrap());
        if let Some(node) = Node::new(&page) {
            let index = node.count_up_to(&[node.prefix(), &random.u128(..).to_le_bytes()].concat());
            std::hint::black_box((node.child(index), node.key(index)));
        }
    }
}
