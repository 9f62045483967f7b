use super::anchors::Anchors;
use super::digest::Digest;
use super::matcher::{BLOCK_OPS, Matcher, Pending, Scratch};
use super::packing::Packing;
use crate::engine::ground::{Effort, ground};
use crate::engine::machine::Lowered;
use crate::engine::model::Model;
use crate::host::{Limits, Resources};
use crate::language::spec::Spec;
use crate::text::source::Source;

/// The ops that apply: one by one, and in passes.
fn orders(matcher: &Matcher, state: &[u64]) -> [Vec<usize>; 2] {
    let [mut singly, mut in_passes] = [Vec::new(), Vec::new()];
    let note = |op| {
        singly.push(op);
        Ok::<(), ()>(())
    };
    matcher.each(state, note).unwrap();
    let note = |pass: &[Pending]| {
        in_passes.extend(pass.iter().map(Pending::op));
        Ok(())
    };
    matcher.in_passes(state.len(), state, &mut Scratch::default(), note).unwrap();
    [singly, in_passes]
}

fn model_of(text: &str) -> Model {
    let spec = Spec::load(&Source::new("dense.puz", text), None);
    let (setup, budget) = (spec.own_levels().remove(0).setup.unwrap(), Resources::new(Limits::default()).budget());
    let lowered = Lowered::new(spec.game(&setup), &budget);
    ground(lowered.program().unwrap(), Effort::default(), &budget).unwrap().0
}

/// On states that stray ever further from the start, some ops are those that a plain matcher finds, in its orders.
fn assert_finds_the_same(model: &Model, mut found: impl FnMut(&[u64]) -> [Vec<usize>; 2]) {
    let packing = Packing::new(model);
    let plain = Matcher::new(&model.moves, None, &packing, &mut { usize::MAX }).unwrap();
    let (mut random, mut values, mut applied) = (fastrand::Rng::with_seed(0), model.start.clone(), 0);
    for _ in 0..500 {
        let var = *random.choice(&packing.live).unwrap() as usize;
        let domain = Vec::from_iter(model.domains[var].iter());
        values[var] = if random.bool() { domain[0] } else { *random.choice(&domain).unwrap() }.into();
        let state = packing.pack(&values);
        assert_eq!(found(&state), orders(&plain, &state));
        applied += found(&state)[0].len();
    }
    assert!(applied > 5000);
}

#[test]
fn anchors_change_neither_the_ops_that_apply_nor_their_order() {
    let model = model_of(&format!(
        "piece Hero \"a\" \"b\"\npiece Box \"*\"\nfloor Mud \"~\"\nmove walk: slide Hero\n\
         move stir: [Hero . on Mud] -> [_ Box]\nmove push: [h:Hero Box .] -> [. h Box]\n\
         move hop: [h:Hero any .] -> [. _ h]\ngoal no(Box)\nlevel: \"a.*.~...*.b.{}\"",
        "\\n..~..*......".repeat(11)
    ));
    let packing = Packing::new(&model);
    let anchors = Anchors::new(&model.moves, BLOCK_OPS, &model, &packing, usize::MAX).expect("the ops are many");
    let matcher = Matcher::new(&model.moves, Some(anchors), &packing, &mut { usize::MAX }).unwrap();
    assert_finds_the_same(&model, |state| orders(&matcher, state));
}

#[test]
fn a_digest_keeps_all_that_tests_tell_apart() {
    let model = model_of(&format!(
        "piece Disc 1..9\npiece Joker \"a\"..\"h\"\ncounter wide 0..1000\n\
         move carry right: [d:Disc .] [below .] -> [. _] [_ d] if below is Joker or below > d\n\
         move play right: [j:Joker .] -> [. j] set wide = wide + 1\nmove turn down: [x:any y:any] -> [y x]\n\
         goal wide == 9\nlevel: \"123456789.\\nabcdefgh..{}\"",
        "\\n..........".repeat(3)
    ));
    let digest = Digest::new(&model.moves, &Packing::new(&model)).expect("few values are told apart");
    assert!(digest.packing.words > 1);
    let matcher = Matcher::new(&model.moves, None, &digest.packing, &mut { usize::MAX }).unwrap();
    assert_finds_the_same(&model, |state| orders(&matcher, digest.of(state, &mut Vec::new())));
}
