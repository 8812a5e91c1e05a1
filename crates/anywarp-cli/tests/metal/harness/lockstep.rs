//! Tells the scheduler of threads.c where in its kernel a thread is.

use std::collections::HashMap;

/// Starts each block of a function's body, in LLVM 14's text, with a call of `harness_block`.
/// Places rise along every edge but those that close a loop, and a loop's are consecutive.
pub fn mark_blocks(body: &str) -> String {
    let blocks: Vec<_> = body.split("\n\n").collect();
    let labels: HashMap<_, _> = (0..blocks.len())
        .filter_map(|at| Some((blocks[at].split_once(':').filter(|_| at > 0)?.0, at)))
        .collect();
    let successors = blocks.iter().map(|block| {
        let names = block.split("label %").skip(1);
        names.map(|rest| labels[rest.split([' ', ',', '\n']).next().unwrap()]).collect()
    });
    let nests = nests(&successors.collect::<Vec<_>>());
    let mut sorted: Vec<_> = nests.iter().collect();
    sorted.sort();

    let mut marked = String::new();
    for (at, (block, nest)) in blocks.iter().zip(&nests).enumerate() {
        let place = 2 * sorted.partition_point(|it| *it <= nest);
        let loop_end = 2 * sorted.partition_point(|it| *it < nest || it.starts_with(nest)) + 1;
        let mut lines: Vec<_> = block.lines().collect();
        let head =
            usize::from(at > 0) + lines.iter().filter(|line| line.contains(" = phi ")).count();
        let call = format!("  call void @harness_block(i32 {place}, i32 {loop_end})");
        lines.insert(head, &call);
        marked += &(lines.join("\n") + "\n");
    }
    marked
}

/// For each block, the headers of the loops around it, outermost first, and then itself. Each is
/// given by its position in reverse postorder.
fn nests(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let count = successors.len();
    let (mut order, mut is_seen, mut path) = (Vec::new(), vec![false; count], vec![(0, 0)]);
    while let Some((block, next)) = path.pop() {
        let Some(&to) = successors[block].get(next) else {
            order.push(block);
            continue;
        };
        path.push((block, next + 1));
        if !std::mem::replace(&mut is_seen[to], true) {
            path.push((to, 0));
        }
    }
    order.reverse();
    let (mut positions, mut predecessors) = (vec![count; count], vec![Vec::new(); count]);
    for (position, &block) in order.iter().enumerate() {
        positions[block] = position;
        successors[block].iter().for_each(|&to| predecessors[to].push(block));
    }

    let mut nests = vec![Vec::new(); count];
    for (position, &header) in order.iter().enumerate() {
        nests[header].push(position);
        let mut work = predecessors[header].clone();
        work.retain(|&from| positions[from] >= position);
        while let Some(block) = work.pop() {
            assert!(positions[block] >= position, "a loop has two entries");
            if nests[block].last() != Some(&position) {
                nests[block].push(position);
                work.extend(&predecessors[block]);
            }
        }
    }
    nests
}
