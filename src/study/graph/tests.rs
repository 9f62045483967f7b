//! Every finding, on random puzzles, against its definition worked out naively on the plain rules.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::*;
use crate::host::{Limits, Resources};
use crate::language::spec::Spec;
use crate::puzzle::board::{Label, State};
use crate::text::source::Source;

const MOVES: [&str; 12] = [
    "walk: slide Hero",
    "push: [Hero Box .] -> [. Hero Box]",
    "hop: [x:Hero|Box y .] -> [. y x]",
    "eat right: [Hero Box] -> [. Hero]",
    "fall down: slide Box",
    "roam: slide Hero any path",
    "roll horizontal: slide Box | Bar until blocked",
    "shove left: slide all Box",
    "shift: slide Bar",
    "burn: set fuel = fuel - 1",
    "walk down: slide Hero then set fuel = fuel - 1",
    "dash: repeat ([Hero .] -> [. Hero])",
];
const COSTS: [&str; 7] = ["", "", "", " cost 0", " cost 2", " cost 300", " cost fuel"];
const GOALS: [&str; 4] = ["Hero at (2, 4)", "Hero at (2, 4) and fuel == 0", "Box at (2, 1)", "column(Hero) == 3"];

fn random_spec(random: &mut fastrand::Rng) -> String {
    // Most of the other moves need something beside the hero, and would leave it standing.
    let first = random.choice([0, 0, 5, 11]).unwrap();
    let moves = (0..random.usize(1..=4))
        .map(|nth| {
            let index = if nth == 0 { first } else { random.usize(..MOVES.len()) };
            format!("move {}{}\n", MOVES[index], random.choice(COSTS).unwrap())
        })
        .join("");
    let mut parts = random.choice([["H", "a", "b", "#", ".", "."], ["H", "a", ".", ".", ".", "#"]]).unwrap();
    random.shuffle(&mut parts);
    let (bar, cells) = (random.choice(["==", ".."]).unwrap(), parts.concat());
    format!(
        "piece Hero \"H\"\npiece Box \"a\" \"b\" alike\npiece Bar \"=\" rigid\npiece Wall \"#\"\ncounter fuel 0..1 = 1\n\
         {moves}goal {}\nlevel: \"{}\\n{}{bar}\"\n",
        random.choice(GOALS).unwrap(),
        &cells[..4],
        &cells[4..]
    )
}

/// A move that changes the state.
#[derive(Clone)]
struct Link {
    from: usize,
    to: usize,
    name: String,
    cost: u64,
}

struct Naive {
    states: Vec<State>,
    goals: Vec<bool>,
    links: Vec<Link>,
}

impl Naive {
    fn new(game: Game) -> Naive {
        let (mut states, mut goals, mut links) = (vec![game.setup.start.clone()], Vec::new(), Vec::new());
        while let Some(state) = states.get(goals.len()).cloned() {
            for outcome in game.moves(&state).unwrap().into_iter().filter(|outcome| outcome.state != state) {
                let to = states.iter().position(|known| *known == outcome.state).unwrap_or(states.len());
                states.extend((to == states.len()).then_some(outcome.state));
                let name = game.puzzle.moves[outcome.play.index].name.clone();
                links.push(Link { from: goals.len(), to, name, cost: outcome.cost });
            }
            goals.push(game.is_goal(&state).unwrap());
        }
        Naive { states, goals, links }
    }

    fn number(&self, state: &State) -> usize {
        self.states.iter().position(|known| known == state).unwrap()
    }

    /// The fewest moves to each state, by the links that are allowed.
    fn distances(&self, from: usize, is_allowed: impl Fn(&Link) -> bool) -> Vec<Option<usize>> {
        let mut distances = vec![None; self.states.len()];
        distances[from] = Some(0);
        for distance in 0.. {
            let onward = self.links.iter().filter(|link| distances[link.from] == Some(distance) && is_allowed(link));
            let new = onward.map(|link| link.to).filter(|&to| distances[to].is_none()).collect_vec();
            if new.is_empty() {
                break;
            }
            new.into_iter().for_each(|to| distances[to] = Some(distance + 1));
        }
        distances
    }

    fn is_solvable(&self, is_allowed: impl Fn(&Link) -> bool) -> bool {
        self.distances(0, is_allowed).iter().zip(&self.goals).any(|(distance, &is_goal)| distance.is_some() && is_goal)
    }

    /// The least cost and moves from each state to a goal.
    fn prices(&self) -> Vec<Option<(u64, u64)>> {
        let mut prices = self.goals.iter().map(|&is_goal| is_goal.then_some((0, 0))).collect_vec();
        loop {
            let before = prices.clone();
            for link in &self.links {
                let offer = prices[link.to].map(|(cost, moves)| (cost + link.cost, moves + 1));
                prices[link.from] = prices[link.from].into_iter().chain(offer).min();
            }
            if prices == before {
                return prices;
            }
        }
    }

    /// Every sequence of states that ends in a goal at exactly this price, found by trying them all.
    fn solutions(&self, (cost, moves): (u64, u64)) -> BTreeSet<Vec<usize>> {
        let mut ways = BTreeSet::from([(vec![0], 0)]);
        for _ in 0..moves {
            let longer = ways.iter().cartesian_product(&self.links).filter(|((path, spent), link)| {
                path.last() == Some(&link.from) && spent + link.cost <= cost && !path.contains(&link.to)
            });
            ways = longer.map(|((path, spent), link)| ([path, &[link.to][..]].concat(), spent + link.cost)).collect();
        }
        ways.into_iter().map(|way| way.0).filter(|path| self.goals[path[path.len() - 1]]).collect()
    }

    fn use_of(&self, is_use: impl Fn(&Link) -> bool) -> Use {
        match () {
            _ if !self.links.iter().any(&is_use) => Use::Never,
            _ if !self.is_solvable(|_| true) => Use::Used,
            _ if self.is_solvable(|link| !is_use(link)) => Use::Optional,
            _ => Use::Needed,
        }
    }
}

fn check_shape(naive: &Naive, findings: &Findings, census: &Census) {
    let all = 0..naive.states.len();
    let reach = all.clone().map(|from| naive.distances(from, |_| true)).collect_vec();
    let leader = |a: usize| all.clone().find(|&b| reach[a][b].is_some() && reach[b][a].is_some());
    let sizes = all.clone().map(leader).counts();
    assert_eq!(findings.edges, naive.links.iter().map(|link| (link.from, link.to)).unique().count());
    assert_eq!((findings.components, Some(&findings.largest_component)), (sizes.len(), sizes.values().max()));
    assert_eq!(findings.start_returns, naive.links.iter().any(|link| link.to == 0));
    let prices = naive.prices();
    let layers = |is_counted: &dyn Fn(usize) -> bool| {
        let count = |depth| all.clone().filter(|&state| reach[0][state] == Some(depth) && is_counted(state)).count();
        (0..=reach[0].iter().flatten().copied().max().unwrap()).map(|depth| count(depth) as u64).collect_vec()
    };
    assert_eq!(census.layers, layers(&|_| true));
    assert_eq!(findings.dead_layers, layers(&|state| prices[state].is_none()));
}

fn check_uses(naive: &Naive, findings: &Findings, game: Game) {
    let names = game.puzzle.moves.iter().map(|one| one.name.clone()).unique();
    assert_eq!(findings.moves, names.map(|name| (name.clone(), naive.use_of(|link| link.name == name))).collect_vec());
    let start = &game.setup.start;
    let pieces = start.pieces(game.layout(), Label::is_piece).map(|piece| {
        let is_away = |state: &State| piece.iter().any(|&cell| state.cells[cell] != start.cells[cell]);
        (piece[0], naive.use_of(|link| is_away(&naive.states[link.to])))
    });
    assert_eq!(findings.pieces, Some(pieces.collect()));
}

fn check_solutions(naive: &Naive, findings: &Findings, game: Game, solver: &Solver) {
    let prices = naive.prices();
    assert_eq!(findings.solvable.as_ref().map(|own| (own.price.cost, own.price.moves)), prices[0]);
    let Some(solvable) = &findings.solvable else { return };
    let wanted = naive.solutions(prices[0].unwrap());
    assert_eq!(solvable.solutions, wanted.len().into());
    for horizon in [Horizon::Whole, Horizon::Moves(solvable.price.moves as usize)] {
        let list = |graph: &StateGraph| Prospects::new(graph)?.solutions().collect::<Result<Vec<_>, _>>();
        let listed = study(solver, game, horizon, list).result.unwrap().result.unwrap();
        let paths = listed.iter().map(|solution| solution.states(game).map(|state| naive.number(&state)).collect_vec());
        assert_eq!(paths.sorted().collect_vec(), wanted.iter().cloned().collect_vec());
    }

    for share in &solvable.shares {
        let links = naive.links.iter().filter(|link| link.name != share.name).cloned().collect();
        let fewer = Naive { states: naive.states.clone(), goals: naive.goals.clone(), links };
        assert_eq!(solvable.unavoidable.contains(&share.name), fewer.prices()[0] != prices[0], "{}", share.name);
    }
    let total = solvable.shares.iter().fold((0, 0), |(cost, moves), share| (cost + share.cost, moves + share.moves));
    assert_eq!(Some(total), prices[0]);

    let hardest = Some((solvable.hardest.price.cost, solvable.hardest.price.moves));
    assert_eq!(hardest, prices.iter().flatten().copied().max());
    assert_eq!(hardest, prices[naive.number(&solvable.hardest.board)]);

    let is_bottleneck = |&state: &usize| !naive.goals[state] && !naive.is_solvable(|link| link.to != state);
    let bottlenecks: BTreeSet<usize> = (1..naive.states.len()).filter(is_bottleneck).collect();
    for path in &wanted {
        assert_eq!(solvable.bottlenecks.iter().map(|&nth| path[nth]).collect::<BTreeSet<_>>(), bottlenecks);
    }

    let in_play = naive.distances(0, |link| !naive.goals[link.from]);
    let earliest =
        in_play.iter().zip(&prices).filter_map(|(distance, price)| distance.filter(|_| price.is_none())).min();
    assert_eq!(solvable.earliest_loss.as_ref().map(|loss| loss.way.moves.len()), earliest);
    assert!(solvable.earliest_loss.iter().all(|loss| prices[naive.number(&loss.board)].is_none()));
}

#[test]
fn findings_agree_with_brute_force() {
    let solver = Solver::new(Resources::new(Limits::default()));
    let (mut random, mut met) = (fastrand::Rng::with_seed(6), BTreeSet::new());
    let (mut with_moves, mut with_long_solutions) = (0, 0);
    for _ in 0..300 {
        let source = Source::new("random.puz", &random_spec(&mut random));
        // Shown if the test fails.
        println!("{}", source.text);
        let spec = Spec::load(&source, None);
        assert!(!spec.has_errors(), "{:?}", spec.diagnostics);
        let setup = spec.own_levels().remove(0).setup.unwrap();
        let game = spec.game(&setup);
        let find = |graph: &StateGraph| Findings::new(&Prospects::new(graph)?);
        let Study { census, result } = study(&solver, game, Horizon::Whole, find).result.unwrap();
        if census.states > 150 {
            continue;
        }
        let (naive, findings) = (Naive::new(game), result.unwrap());
        check_shape(&naive, &findings, &census);
        check_uses(&naive, &findings, game);
        check_solutions(&naive, &findings, game, &solver);

        met.extend(findings.moves.iter().map(|one| format!("move {:?}", one.1)));
        met.extend(findings.pieces.iter().flatten().map(|one| format!("piece {:?}", one.1)));
        with_moves += usize::from(findings.edges > 0);
        if let Some(solvable) = findings.solvable {
            with_long_solutions += usize::from(solvable.price.moves >= 2);
            met.extend((!solvable.bottlenecks.is_empty()).then(|| "bottleneck".to_owned()));
            met.extend(solvable.earliest_loss.map(|_| "loss".to_owned()));
            met.extend((solvable.solutions > 1_u8.into()).then(|| "several solutions".to_owned()));
        }
    }
    assert!(with_moves >= 180 && with_long_solutions >= 40, "{with_moves} have a move, {with_long_solutions} need two");
    assert_eq!(met.len(), 4 + 4 + 3, "the puzzles show only {met:?}");
}

#[test]
fn a_tour_that_is_cut_short_keeps_a_way_to_the_goal_from_every_state() {
    let text = "grid words\npiece Tile 1..5\nmove go: slide Tile\ngoal sorted\nlevel: \"4 5 .\\n1 2 3\"";
    let spec = Spec::load(&Source::new("tiles", text), None);
    let setup = spec.own_levels().remove(0).setup.unwrap();
    let report = study(&Solver::new(Resources::new(Limits::default())), spec.game(&setup), Horizon::Whole, |graph| {
        let (prospects, mut shown) = (Prospects::new(graph)?, Vec::new());
        let onward = |node| prospects.best_successors(node).collect_vec();
        let path = std::iter::successors(Some(START), |&node| onward(node).first().copied()).collect_vec();
        graph.tour(&[&path], 100, onward, |visit| {
            shown.push(visit.node);
            Ok(())
        })?;
        let goes_on = |node| graph.is_goal(node) || onward(node).iter().any(|next| shown.contains(next));
        Ok((shown.len(), shown.iter().filter(|&&node| !goes_on(node)).count()))
    });
    assert_eq!(report.result.unwrap().result.unwrap(), (100, 0));
}
