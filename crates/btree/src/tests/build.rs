use std::ops::Bound;

use stampede_vector::ByteRows;

use super::*;

const PLAIN: BuildOptions = BuildOptions { fill_percent: 90, writer: WRITER, unique: None };

/// Builds the ranges in a random order on two threads, from chunks of random sizes.
fn build(ranges: &[&[Owned]], options: BuildOptions, random: &mut Rng) -> Result<Fixture, BuildError> {
    let fixture = Fixture::with_empty_file(&SimDisk::new(1));
    let file = fixture.pager.bulk_writer(&fixture.file, false)?;
    let builder = Builder::new(&file, options)?;
    let mut order: Vec<_> = (0..ranges.len()).map(|position| (position, random.usize(1..1024))).collect();
    random.shuffle(&mut order);
    let write = |&(position, chunk_rows): &(usize, usize)| {
        let mut writer = builder.range(position);
        for chunk in ranges[position].chunks(chunk_rows) {
            let (mut keys, mut payloads) = (ByteRows::default(), ByteRows::default());
            chunk.iter().for_each(|entry| keys.push(&entry.key));
            if chunk.iter().any(|entry| !entry.payload.is_empty()) {
                chunk.iter().for_each(|entry| payloads.push(&entry.payload));
            }
            writer.push(
                &keys,
                &chunk.iter().map(|entry| entry.row.to_i64()).collect::<Vec<_>>(),
                &payloads,
            )?;
        }
        writer.finish()
    };
    let (ours, theirs) = order.split_at(order.len() / 2);
    std::thread::scope(|threads| {
        let other = threads.spawn(|| theirs.iter().try_for_each(write));
        ours.iter().try_for_each(write).and(other.join().unwrap())
    })?;
    assert_eq!(builder.finish()?, ranges.iter().map(|range| range.len() as u64).sum());
    file.finish()?;
    Ok(fixture)
}

fn integers(count: u32, key: impl Fn(u32) -> u32, random: &mut Rng) -> Vec<Owned> {
    let mut rows: Vec<_> = (0..count).map(|n| nth_row(n * 100)).collect();
    random.shuffle(&mut rows);
    let mut entries: Vec<_> = (0..).zip(rows).map(|(n, row)| Owned::new(int_key(key(n)), row)).collect();
    entries.sort();
    entries
}

#[test]
fn a_built_tree_holds_its_entries_and_takes_changes() {
    for (seed, shape) in (0..).zip(Shape::ALL) {
        let random = &mut Rng::with_seed(seed);
        let drawn: Model = (0..shape.plenty() * 2).map(|_| (shape.draw(random), false)).collect();
        let entries: Vec<_> = drawn.keys().cloned().collect();
        for (range_count, fill_percent) in [(1, 100), (7, 90), (60, 30)] {
            let mut cuts: Vec<_> = (1..range_count).map(|_| random.usize(..entries.len())).collect();
            cuts.extend([0, 0, entries.len()]);
            cuts.sort_unstable();
            let ranges: Vec<_> = cuts.array_windows().map(|&[start, end]| &entries[start..end]).collect();
            let fixture = build(&ranges, BuildOptions { fill_percent, ..PLAIN }, random).unwrap();
            let mut model = drawn.clone();
            for _ in 0..100 {
                let (operation, entry) = Operation::draw(shape, &model, 50, random);
                operation.run(&entry, fixture.tree(), &mut model).unwrap();
            }
            assert_eq!(fixture.assert_holds(&model).lost_pages, 0);
        }
    }
}

#[test]
fn a_small_tree_is_one_page() {
    let random = &mut Rng::with_seed(1);
    for count in [0, 1, 500] {
        let entries = integers(count, |n| n, random);
        let fixture = build(&entries.chunks(7).collect::<Vec<_>>(), PLAIN, random).unwrap();
        assert_eq!(fixture.file.page_count(), 1);
        fixture.assert_holds(&entries.into_iter().map(|entry| (entry, false)).collect());
    }
}

#[test]
fn the_edges_of_many_ranges_waste_little() {
    let random = &mut Rng::with_seed(1);
    let entries = integers(100_000, |n| n * 400, random);
    let mut pages =
        |size| build(&entries.chunks(size).collect::<Vec<_>>(), PLAIN, random).unwrap().file.page_count();
    let whole = pages(entries.len());
    for range_size in [50, 12_500, 25_000] {
        assert!(pages(range_size) <= whole + 2, "{range_size}");
    }
}

#[test]
fn duplicates_take_less_room_than_in_postgresql() {
    let random = &mut Rng::with_seed(1);
    let fixture = build(&[&integers(50_000, |n| n / 1000, random)], PLAIN, random).unwrap();
    assert!(fixture.file.size_bytes() < 50_000 * 6);
}

#[test]
fn a_unique_build_names_a_duplicate_wherever_it_falls() {
    let random = &mut Rng::with_seed(1);
    let entries = integers(20, |n| if n == 10 { 9 } else { n }, random);
    for range_size in [1, 5, 20] {
        let ranges: Vec<_> = entries.chunks(range_size).flat_map(|range| [range, &[]]).collect();
        match build(&ranges, BuildOptions { unique: Some(&|_| false), ..PLAIN }, random) {
            Err(BuildError::Duplicate { key, rows }) => {
                assert_eq!((key, rows), (int_key(9), [entries[9].row, entries[10].row]));
            }
            _ => panic!("no duplicate was found"),
        }
        assert!(
            build(&ranges, BuildOptions { unique: Some(&|key| key == int_key(9)), ..PLAIN }, random).is_ok()
        );
    }
}

#[test]
fn estimates_and_parts_follow_the_entries() {
    let random = &mut Rng::with_seed(1);
    let entries: Vec<_> = (0..20_000).map(|n| Owned::new(padded_key(0, n, 90), nth_row(n))).collect();
    let fixture = build(&[&entries], PLAIN, random).unwrap();
    for (low, high) in [(5, 5), (10, 20), (100, 400), (3000, 19_000)] {
        let range = Range::new(Bound::Included(&entries[low].key), Bound::Excluded(&entries[high].key));
        let estimate = fixture.tree().estimate(&range).unwrap() as usize;
        assert!(estimate.abs_diff(high - low) <= (high - low) / 10, "{estimate}");
    }
    for part in fixture.tree().split_range(&Range::all(), 4).unwrap() {
        assert!(fixture.scan(part, Direction::Forward, usize::MAX).len().abs_diff(5000) < 500);
    }
}
