//! The public library, beyond the examples in its documentation.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::mpsc;

use puz::miette::{Diagnostic, NarratableReportHandler};
use puz::{Answer, Level, Limits, Progress, Solution, Spec, Successor};

/// Far too large to solve.
fn endless() -> Level {
    let (a, b) = ("a".repeat(20), "b".repeat(20));
    Spec::bundled("string-swap").unwrap().read_levels(&format!("{a}_{b}\n{b}_{a}")).remove(0).unwrap()
}

#[test]
fn a_search_reports_to_its_own_thread_and_is_cancelled_from_there() {
    let (sender, reports) = mpsc::channel();
    let search = endless().search(&Limits::default()).on_progress(move |progress| {
        sender.send(progress).unwrap();
        if progress.states > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let Answer::Unknown { lower_bound, .. } = search.run().unwrap() else { panic!("it was cancelled") };
    assert!((1..=lower_bound).contains(&reports.try_iter().last().unwrap().lower_bound));
}

#[test]
fn another_thread_watches_and_cancels_a_search() {
    let search = endless().search(&Limits::default());
    assert_eq!(search.progress(), None);
    let answer = std::thread::scope(|scope| {
        let running = scope.spawn(|| search.run());
        while search.progress().is_none_or(|progress| progress.lower_bound < 5) {
            std::thread::yield_now();
        }
        search.cancel();
        running.join().unwrap()
    });
    assert!(matches!(answer, Ok(Answer::Unknown { lower_bound: 5.., .. })), "{answer:?}");
}

#[test]
fn any_solution_and_the_best_so_far_can_be_played() {
    let level = Spec::bundled("sliding-tiles")
        .unwrap()
        .read_levels("15 14 13 12\n11 10 9 8\n7 6 5 4\n3 1 2 .")
        .remove(0)
        .unwrap();
    let check = |solution: Solution, lower_bound: u64| {
        let end = level.apply(&solution.moves.join(";")).unwrap().solve(&Limits::default());
        assert!(matches!(end, Ok(Answer::Solved { cost: 0, .. })) && (1..solution.cost).contains(&lower_bound));
    };
    match level.search(&Limits::default()).for_any_solution().run().unwrap() {
        Answer::Feasible { solution, lower_bound, .. } => check(solution, lower_bound),
        other => panic!("{other:?}"),
    }
    let until_found =
        |progress: Progress| progress.upper_bound.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()));
    match level.search(&Limits::default()).on_progress(until_found).run().unwrap() {
        Answer::Unknown { best: Some(solution), lower_bound, .. } => check(solution, lower_bound),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_graph_beyond_the_limits_is_an_error() {
    let mut limits = Limits::default();
    limits.max_states = Some(100);
    assert_eq!(endless().graph(&limits).unwrap_err().problems()[0].code, "stopped");
}

#[test]
fn miette_is_given_every_mistake_with_its_place() {
    let error = Spec::parse("piece Hero \"@\"\nmove a: slide Heor\nmove b: slide Box").err().unwrap();
    assert_eq!(error.help().unwrap().to_string(), "did you mean `Hero`?");
    let mut report = String::new();
    let second = error.related().unwrap().find(|other| other.to_string().contains("`Box`")).unwrap();
    NarratableReportHandler::new().render_report(&mut report, second).unwrap();
    assert!(report.contains("label at line 3, columns 15 to 17"), "{report}");
}

#[test]
#[allow(clippy::mutable_key_type, reason = "what a level caches is no part of its hash")]
fn successors_are_the_moves_and_levels_are_the_states() {
    for name in ["rush-hour", "tilt", "sokoban", "jugs"] {
        let start = Spec::bundled(name).unwrap().levels().remove(0).unwrap();
        let (mut seen, mut open) = (HashSet::from([start.clone()]), vec![start.clone()]);
        while let Some(level) = open.pop() {
            let successors = level.successors().unwrap();
            let found = successors.iter().map(|one| (one.text().unwrap(), one.cost(), one.result().unwrap().state()));
            let wanted = level.moves().unwrap().into_iter().map(|one| (one.text, one.cost, one.result.state()));
            assert_eq!(found.collect::<HashSet<_>>(), wanted.collect(), "{level}");
            // Some go on from where the plain rules have led.
            let next = |one: &Successor| if seen.len() % 2 == 0 { one.result() } else { level.apply(&one.text()?) };
            let next: Vec<Level> = successors.iter().map(|one| next(one).unwrap()).collect();
            open.extend(next.into_iter().filter(|level| seen.insert(level.clone())));
        }
        let counts = start.explore(&Limits::default()).unwrap();
        let goals = seen.iter().filter(|level| level.is_goal().unwrap()).count();
        assert_eq!((seen.len() as u64, goals as u64), (counts.states, counts.goals), "{name}");
    }
}
