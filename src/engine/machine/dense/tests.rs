use super::anchors::Anchors;
use super::matcher::{BLOCK_OPS, Matcher, Pending, Scratch};
use super::packing::Packing;
use crate::engine::ground::{Effort, ground};
use crate::engine::machine::Lowered;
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

#[test]
fn anchors_change_neither_the_ops_that_apply_nor_their_order() {
    let text = format!(
        "piece Hero \"a\" \"b\"\npiece Box \"*\"\nfloor Mud \"~\"\nmove walk: slide Hero\nmove stir: [Hero . on Mud] -> [_ Box]\n\
         move push: [h:Hero Box .] -> [. h Box]\nmove hop: [h:Hero any .] -> [. _ h]\ngoal no(Box)\n\
         level: \"a.*.~...*.b.{}\"",
        "\\n..~..*......".repeat(11)
    );
    let spec = Spec::load(&Source::new("anchors.puz", &text), None);
    let (setup, budget) = (spec.own_levels().remove(0).setup.unwrap(), Resources::new(Limits::default()).budget());
    let lowered = Lowered::new(spec.game(&setup), &budget);
    let model = ground(lowered.program().unwrap(), Effort::default(), &budget).unwrap().0;
    let (ops, packing) = (&model.moves[..], Packing::new(&model));
    let anchors = Anchors::new(ops, BLOCK_OPS, &model, &packing).expect("the ops are many");
    let [anchored, plain] =
        [Some(anchors), None].map(|own| Matcher::new(ops, own, &packing, &mut { usize::MAX }).unwrap());

    let (mut random, mut values, mut applied) = (fastrand::Rng::with_seed(0), model.start.clone(), 0);
    for _ in 0..500 {
        let var = *random.choice(&packing.live).unwrap() as usize;
        values[var] = random.choice(Vec::from_iter(model.domains[var].iter())).unwrap().into();
        let state = packing.pack(&values);
        assert_eq!(orders(&anchored, &state), orders(&plain, &state));
        applied += orders(&plain, &state)[0].len();
    }
    assert!(applied > 5000);
}
