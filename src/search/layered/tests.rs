//! The layered search against Dijkstra's method, on random graphs whose states are spread over one to three words.

use std::collections::{BTreeMap, BTreeSet};

use super::records::{Scratch, Shape};
use super::runs::{Reader, Shelves};
use super::{Layered, Problem, Question, Recurrence};
use crate::host::{Budget, Limits, Resources, Site, Stop, Volume, WorkFolder};
use crate::search::{Expander, Finding, Price, Space, Successors};

/// A node is the low bits of a state's first word, and decides all the rest.
struct Graph {
    words: usize,
    edges: Vec<Vec<(usize, u64)>>,
    goals: BTreeSet<usize>,
}

impl Graph {
    fn random(random: &mut fastrand::Rng, recurrence: Recurrence, dearest: u64) -> Graph {
        let nodes = random.usize(30..200);
        let mut edges = vec![Vec::new(); nodes];
        for _ in 0..2 * nodes {
            let (from, cost) = (random.usize(..nodes), if dearest == 1 { 1 } else { random.u64(0..=dearest) });
            let to =
                if recurrence == Recurrence::Never { from / 4 * 4 + random.usize(4..8) } else { random.usize(..nodes) };
            if to < nodes {
                edges[from].push((to, cost));
                if recurrence == Recurrence::LastTwo {
                    edges[to].push((from, cost));
                }
            }
        }
        let goals = (0..random.usize(0..3)).map(|_| random.usize(..nodes)).collect();
        Graph { words: random.usize(1..=3), edges, goals }
    }

    fn state(&self, node: usize) -> Vec<u64> {
        (0..self.words as u64)
            .map(|word| (node as u64 % 7 + word).wrapping_mul(0x1234_5678_9abc_def1) << 8 | node as u64)
            .collect()
    }

    fn prices(&self) -> BTreeMap<usize, Price> {
        let (mut settled, mut open) = (BTreeMap::new(), BTreeSet::from([(Price::ZERO, 0)]));
        while let Some((price, node)) = open.pop_first() {
            if *settled.entry(node).or_insert(price) == price {
                let exits = self.edges[node].iter().filter(|(to, _)| !settled.contains_key(to));
                open.extend(exits.map(|&(to, cost)| (price + Price::of_move(cost), to)));
            }
        }
        settled
    }
}

impl Space for Graph {
    fn words(&self) -> usize {
        self.words
    }

    fn expander<'a>(&'a self, _: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(self)
    }
}

impl Expander for &Graph {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        for (source, state) in states.chunks(self.words).enumerate() {
            for &(to, cost) in &self.edges[usize::from(state[0] as u8)] {
                into.states.extend(self.state(to));
                into.close(source, Price::of_move(cost));
            }
        }
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        Ok(self.goals.contains(&usize::from(state[0] as u8)))
    }
}

fn budget() -> Budget {
    Resources::new(Limits { threads: Some(1), max_memory: Some(1 << 28), ..Limits::default() }).budget()
}

#[test]
fn counts_and_prices_are_those_of_dijkstra() {
    let (mut random, site, mut long_paths) = (fastrand::Rng::with_seed(17), Site::new([0; 32], None, None), 0);
    for case in 0..120 {
        let recurrence = [Recurrence::Never, Recurrence::LastTwo, Recurrence::Anywhere][case % 3];
        let dearest = [1, 5][case / 3 % 2];
        let (graph, budget) = (Graph::random(&mut random, recurrence, dearest), budget());
        let (prices, start) = (graph.prices(), graph.state(0));
        let search = |question| {
            Layered::new(
                &Problem { space: &graph, start: &start, question, recurrence, level: [0; 32] },
                &site,
                &budget,
            )
            .unwrap()
        };
        let census = search(Question::Count).count();
        let goal_prices: Vec<Price> = graph.goals.iter().filter_map(|goal| prices.get(goal).copied()).collect();
        assert_eq!((census.states, census.goals), (prices.len() as u64, goal_prices.len() as u64), "case {case}");
        let mut search = search(Question::Solve(Some(1).filter(|_| dearest == 1)));
        let finding = loop {
            assert!(goal_prices.iter().all(|&price| search.bound() <= price), "case {case}");
            match search.step().unwrap() {
                Finding::Unfinished => {}
                finding => break finding,
            }
        };
        match finding {
            Finding::Path(path, price) => {
                let nodes: Vec<usize> = path.iter().map(|state| usize::from(state[0] as u8)).collect();
                let cost =
                    |pair: &[usize]| graph.edges[pair[0]].iter().filter(|edge| edge.0 == pair[1]).min().unwrap().1;
                let paid = Price { cost: nodes.windows(2).map(cost).sum(), moves: nodes.len() as u64 - 1 };
                assert_eq!((Some(&price), paid, nodes[0]), (goal_prices.iter().min(), price, 0), "case {case}");
                assert!(graph.goals.contains(&nodes[nodes.len() - 1]));
                long_paths += usize::from(price.moves >= 3);
            }
            Finding::Exhausted(states) => assert_eq!((states, goal_prices), (census.states, vec![]), "case {case}"),
            Finding::Unfinished => unreachable!(),
        }
    }
    assert!(long_paths >= 25, "{long_paths}");
}

#[test]
fn a_folder_with_another_packing_stays_whole_while_the_search_goes_on_beside_it() {
    let (folder, nodes) = (tempfile::tempdir().unwrap(), 30);
    let site = Site::new([0; 32], Some(folder.path().to_owned()), None);
    let count = |words, max_states| {
        let edges = (0..nodes).map(|node| vec![((node + 1) % nodes, 1)]).collect();
        let graph = Graph { words, edges, goals: BTreeSet::new() };
        let (start, question, recurrence) = (&graph.state(0), Question::Count, Recurrence::Anywhere);
        let budget = Resources::new(Limits { threads: Some(1), max_states, ..Limits::default() }).budget();
        let problem = Problem { space: &graph, start, question, recurrence, level: [0; 32] };
        Layered::new(&problem, &site, &budget).unwrap().count().states
    };
    let files = || {
        let inside = |path| std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        let paths = inside(folder.path().to_owned()).flat_map(inside);
        paths.filter_map(|path| Some((std::fs::read(&path).ok()?, path))).collect::<BTreeSet<_>>()
    };
    let (first, stored) = (count(1, Some(10)), files());
    assert!(first < 15 && stored.len() >= 3, "{first} states in {stored:?}");
    assert!(count(2, Some(5)) > first && files() == stored);
    assert_eq!((count(2, None), count(1, None)), (nodes as u64, nodes as u64));
    WorkFolder::discard(&site, [0; 32]);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

/// With more runs than are merged at once, and several blocks in some.
#[test]
fn merging_keeps_the_cheapest_record_of_each_new_state() {
    let (mut random, site, budget) = (fastrand::Rng::with_seed(3), Site::new([0; 32], None, None), budget());
    for (state_words, has_cost) in [(1, false), (1, true), (3, false)] {
        let shape = Shape { state_words, has_cost };
        let shelves =
            Shelves { shape, budget: &budget, site: &site, folder: None, scratches: vec![Scratch::default()].into() };
        let mut make = |count: usize, cheapest: &mut BTreeMap<Vec<u64>, u64>| {
            let mut records = Vec::new();
            for _ in 0..count {
                let word = |number: u64| number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (number % 64);
                let state: Vec<u64> =
                    (0..state_words).map(|_| word(random.u64(..[20_000, 30][state_words / 2]))).collect();
                let cost = if has_cost { random.u64(..4) } else { 0 };
                records.extend(state.iter().copied().chain([cost]).take(shape.words()));
                cheapest.entry(state).and_modify(|least| *least = cost.min(*least)).or_insert(cost);
            }
            shelves.sort_into_run(&mut records, None).unwrap()
        };
        let (mut new, mut seen) = (BTreeMap::new(), BTreeMap::new());
        let runs = (0..40).map(|nth| make(if nth == 7 { 15_000 } else { nth * 10 }, &mut new)).collect();
        let old = [make(8000, &mut seen), make(5, &mut seen)];
        let merged = shelves.merge(runs, &old, Volume::Scratch, &mut |_| Ok(())).unwrap();
        new.retain(|state, cost| seen.get(state).is_none_or(|old| old > cost));
        let wanted = new.into_iter().flat_map(|(state, cost)| state.into_iter().chain([cost]).take(shape.words()));
        let mut reader = Reader::new(&shelves, &merged);
        let read = std::iter::repeat_with(|| reader.next(100).unwrap().to_vec()).take_while(|words| !words.is_empty());
        assert!(merged.records > 3000 && read.flatten().eq(wanted), "{state_words} words");
    }
}
