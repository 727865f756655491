//! The vector clocks, against a plain search of the graph of commands.

use ocl_loader_model::api::Function;
use ocl_loader_model::order::{CommandId, CommandInfo, Dependency, Order, Role};
use ocl_loader_model::{Answer, Caller};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::collections::BTreeSet;

#[derive(Clone, Debug)]
enum Step {
    /// Queues with an even number are in order.
    Enqueue {
        queue: u64,
        role: Role,
        waits: Vec<Index>,
    },
    Wait(Index),
    Finish(u64),
}

fn step() -> impl Strategy<Value = Step> {
    let roles = select(&[Role::Work, Role::Work, Role::Work, Role::Marker, Role::Barrier][..]);
    prop_oneof![
        12 => (0..4_u64, roles, vec(any::<Index>(), 0..3)).prop_map(|(queue, role, waits)| Step::Enqueue { queue, role, waits }),
        1 => any::<Index>().prop_map(Step::Wait),
        1 => (0..4_u64).prop_map(Step::Finish),
    ]
}

struct Node {
    queue: u64,
    role: Role,
    /// All the commands that it comes after, by their indices.
    after: BTreeSet<usize>,
}

fn with_predecessors(nodes: &[Node], direct: impl Iterator<Item = usize>) -> BTreeSet<usize> {
    direct.flat_map(|index| nodes[index].after.iter().copied().chain([index])).collect()
}

proptest! {
    #![proptest_config(crate::seeded::cases(500))]

    #[test]
    fn commands_are_ordered_exactly_as_the_specification_says(steps in vec(step(), 0..60)) {
        let (mut order, mut nodes, mut ended) = (Order::default(), Vec::<Node>::new(), BTreeSet::new());
        let id = |index: usize| CommandId(index as u64 + 1);
        for step in steps {
            let all = 0..nodes.len();
            match step {
                Step::Enqueue { queue, role, waits } => {
                    let waits = Vec::from_iter(waits.iter().filter(|_| !all.is_empty()).map(|wait| wait.index(all.len())));
                    let follows_all = queue % 2 == 0 || (role != Role::Work && waits.is_empty());
                    let by_queue = |index: &usize| nodes[*index].queue == queue && (follows_all || nodes[*index].role == Role::Barrier);
                    let after = with_predecessors(&nodes, all.clone().filter(by_queue).chain(waits.iter().copied()));

                    let info = CommandInfo { function: Function::clFlush, caller: Caller::default(), queue, is_in_order: queue % 2 == 0, kernel: None };
                    let plan = order.plan(info, role, &Vec::from_iter(waits.iter().map(|wait| Dependency::Command(id(*wait)))));
                    for index in all {
                        prop_assert_eq!(order.is_before(id(index), &plan), if after.contains(&index) || ended.contains(&index) { Answer::Yes } else { Answer::No });
                    }
                    order.enqueue(plan);
                    nodes.push(Node { queue, role, after });
                }
                Step::Wait(index) if !all.is_empty() => {
                    order.learn_end_of(id(index.index(all.len())));
                    ended.extend(with_predecessors(&nodes, [index.index(all.len())].into_iter()));
                }
                Step::Wait(_) => {}
                Step::Finish(queue) => {
                    order.last_commands(queue).into_iter().for_each(|last| order.learn_end_of(last));
                    ended.extend(with_predecessors(&nodes, all.filter(|index| nodes[*index].queue == queue)));
                }
            }
            let pending = (0..nodes.len()).filter(|index| !ended.contains(index)).map(id);
            prop_assert_eq!(Vec::from_iter(order.pending().map(|(id, _)| id)), Vec::from_iter(pending));
        }
    }
}
