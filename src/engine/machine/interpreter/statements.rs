//! Specialises statements. One that is a choice leaves the store as it found it; one that is forced leaves its writes.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::compiler::Compiler;
use super::effects::Effects;
use super::ending::Ending;
use super::expressions::Operand;
use super::room::Room;
use super::run::{Exit, FAULT, Flow, Run, Step, found, step};
use super::store::{Delta, Mark};
use super::tally::Tally;
use crate::engine::core::{Action, Effect, Expr, LAYERS, Rewrite, Source, Stmt, VOID, only_member};
use crate::engine::thresholds::interpreter::{MOST_LOOSE_WRITES, MOST_UNHASHED_ENDS, UNWATCHED_ROUNDS};
use crate::puzzle::Comparison;
use crate::search::Price;
use crate::text::limits;

/// The states in which the rounds of a `Star` have ended.
pub struct Rounds {
    start: Mark,
    ends: Vec<Delta>,
    /// The same, once they are too many to go through.
    seen: Option<HashSet<Delta>>,
    bytes: usize,
}

impl Rounds {
    fn add(&mut self, end: Delta) {
        let is_new = match self.ends.len() {
            ..MOST_UNHASHED_ENDS => !self.ends.contains(&end),
            _ => self.seen.get_or_insert_with(|| self.ends.iter().cloned().collect()).insert(end.clone()),
        };
        if is_new {
            self.bytes += 4 * size_of::<Delta>() + 2 * size_of_val(&end[..]);
            self.ends.push(end);
        }
    }
}

/// The search for a forced rewrite.
struct Search<R: Room> {
    /// A symbol without which it has no match.
    needed: usize,
    code: Step<R>,
}

struct Searches<R: Room>(Box<[Search<R>]>);

impl<R: Room> Searches<R> {
    #[inline(always)]
    fn any_found(&self, run: &mut Run<R>) -> Result<bool, Exit> {
        for search in &self.0 {
            if run.store.count(search.needed) > 0 && found((search.code)(run))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// What follows a choice.
#[derive(Clone)]
pub enum Next<R: Room> {
    Step(Arc<Step<R>>),
    /// The end of the move. Unless its ending is run now, the last writes need not be made in the store.
    Finish(Arc<Finish<R>>),
}

pub struct Finish<R: Room> {
    ending: Arc<Ending<R>>,
    cost: Operand<R>,
    cost_reads_state: bool,
    origin: u32,
}

impl<R: Room> Finish<R> {
    fn end(&self, run: &mut Run<R>) -> Flow {
        if run.defers_endings || self.ending.is_empty() {
            return self.conclude(run);
        }
        let mark = run.store.mark();
        run.commit();
        let flow = self.ending.run(run).and_then(|is_legal| if is_legal { self.conclude(run) } else { Ok(()) });
        run.store.undo(mark);
        flow
    }

    /// Hands over the successor that the writes which are made or staged lead to.
    #[inline]
    fn conclude(&self, run: &mut Run<R>) -> Flow {
        let cost = if self.cost_reads_state {
            run.store.exchange(true);
            let cost = self.cost.value(run);
            run.store.exchange(false);
            cost
        } else {
            self.cost.value(run)
        };
        let flow = match cost {
            Ok(cost) if cost < 0 || run.into.sources.len() - run.first_successor > limits::MATCHES => Err(FAULT),
            Ok(cost) => {
                run.memory.pack(&run.level.packing, &mut run.into.states);
                run.into.close_named(run.source, Price::of_move(cost as u64), self.origin);
                run.meter.note(&run.into).map_err(Exit::Stop)
            }
            Err(Exit::Miss) => Ok(()),
            Err(exit) => Err(exit),
        };
        run.staged.clear();
        flow
    }
}

impl<R: Room> Next<R> {
    /// Goes on with the staged writes made.
    #[inline(always)]
    pub fn proceed(&self, run: &mut Run<R>) -> Flow {
        match self {
            Next::Finish(finish) => finish.end(run),
            Next::Step(then) => {
                let mark = run.store.mark();
                run.commit();
                let flow = then(run);
                run.store.undo(mark);
                flow
            }
        }
    }
}

impl<R: Room> Compiler<'_, R> {
    pub fn action(&mut self, action: &Action, ending: &Arc<Ending<R>>) -> Step<R> {
        let finish = Finish {
            ending: Arc::clone(ending),
            cost: self.operand(&action.cost),
            cost_reads_state: action.cost.reads_state(),
            origin: action.origin,
        };
        self.sequence(&action.steps, Next::Finish(Arc::new(finish)))
    }

    fn sequence(&mut self, statements: &[Stmt], last: Next<R>) -> Step<R> {
        let mut parts = statements.chunk_by(|a, b| a.is_forced() && b.is_forced());
        let Some(first) = parts.next() else { return step(move |run| last.proceed(run)) };
        let rest = parts.rfold(last, |next, part| Next::Step(Arc::new(self.part(part, next))));
        self.part(first, rest)
    }

    /// One choice, or some forced statements.
    fn part(&mut self, statements: &[Stmt], next: Next<R>) -> Step<R> {
        if !statements[0].is_forced() {
            return self.choice(&statements[0], next);
        }
        let forced = self.forced(statements);
        step(move |run| {
            let mark = run.store.mark();
            let flow = force(&forced, mark, run).and_then(|()| next.proceed(run));
            run.store.undo(mark);
            flow
        })
    }

    fn choice(&mut self, stmt: &Stmt, next: Next<R>) -> Step<R> {
        match stmt {
            Stmt::Fork(ways) => {
                let ways = ways.iter().map(|way| self.choice(way, next.clone())).collect_vec();
                step(move |run| ways.iter().try_for_each(|way| way(run)))
            }
            Stmt::Choose(register, range) => {
                let (register, [low, high]) = (register.0, range.each_ref().map(|end| self.operand(end)));
                step(move |run| {
                    let (low, high) = match low.value(run).and_then(|low| Ok((low, high.value(run)?))) {
                        Err(Exit::Miss) => return Ok(()),
                        ends => ends?,
                    };
                    if high >= low && high.abs_diff(low) >= limits::CHOICES {
                        return Err(FAULT);
                    }
                    (low..=high).try_for_each(|number| {
                        run.registers[register] = number;
                        next.proceed(run).and_then(|()| run.spend(Tally::OTHER, 1))
                    })
                })
            }
            // Where it only asks, one match stands for all.
            Stmt::Rewrite(Rewrite { query, effects, .. })
                if effects.is_empty()
                    && query.guard.is_none()
                    && !query.registers().any(|own| self.read.contains(own.0)) =>
            {
                self.guarded([Expr::Exists(vec![query.clone()])].iter(), step(move |run| next.proceed(run)))
            }
            Stmt::Rewrite(rewrite) => {
                let effects = self.effects(&rewrite.effects);
                self.query(
                    &rewrite.query,
                    step(move |run| if effects.stage(run)? { next.proceed(run) } else { Ok(()) }),
                )
            }
            Stmt::Slide(slide) => self.slide(slide, next),
            Stmt::Shove(shove) => {
                let shover = self.shover(shove);
                let shoving = step::<R>(move |run| {
                    let mark = run.store.mark();
                    let flow = shover.shove(run).and_then(|rests| if rests { next.proceed(run) } else { Ok(()) });
                    run.store.undo(mark);
                    flow
                });
                self.guarded([&shove.guard].into_iter(), shoving)
            }
            Stmt::Star(body) => self.star(body, next),
            Stmt::First(_) | Stmt::Each(_) | Stmt::Fix(_) => unreachable!("it is forced"),
        }
    }

    fn star(&mut self, body: &[Stmt], next: Next<R>) -> Step<R> {
        let end_of_round = step::<R>(|run| {
            run.spend(Tally::OTHER, 1)?;
            let rounds = run.memory.rounds.last_mut().expect("a round has begun");
            rounds.add(run.memory.store.delta(rounds.start));
            if rounds.ends.len() > limits::MATCHES { Err(FAULT) } else { Ok(run.meter.hold(rounds.bytes)?) }
        });
        let round = self.sequence(body, Next::Step(Arc::new(end_of_round)));
        step(move |run| {
            let start = run.store.mark();
            run.rounds.push(Rounds { start, ends: Vec::new(), seen: None, bytes: 0 });
            round(run)?;
            for done in 0.. {
                let memory = &mut run.memory;
                let Some(end) = memory.rounds.last().and_then(|rounds| rounds.ends.get(done)) else { break };
                memory.store.write(end);
                let flow = round(run).and_then(|()| {
                    // What follows may end a round of an outer `Star`.
                    let own = run.rounds.pop();
                    next.proceed(run).map(|()| run.rounds.extend(own))
                });
                run.store.undo(start);
                flow?;
            }
            run.rounds.pop();
            Ok(())
        })
    }

    pub fn forced(&mut self, statements: &[Stmt]) -> Step<R> {
        let mut all = statements.iter().map(|stmt| self.forced_one(stmt)).collect_vec();
        if all.len() == 1 { all.swap_remove(0) } else { step(move |run| all.iter().try_for_each(|one| one(run))) }
    }

    fn forced_one(&mut self, stmt: &Stmt) -> Step<R> {
        match stmt {
            Stmt::First(rewrites) => {
                let searches = Searches(rewrites.iter().map(|rewrite| self.making(rewrite)).collect());
                step(move |run| searches.any_found(run).map(drop))
            }
            Stmt::Each(rewrites) => self.each(rewrites),
            Stmt::Fix(body) if let [Stmt::First(rewrites)] = &body[..] => self.settle(rewrites),
            Stmt::Fix(body) => {
                let body = self.forced(body);
                step(move |run| {
                    fix(run, |run| {
                        let mark = run.store.mark();
                        body(run).map(|()| run.store.differs(mark).into())
                    })
                })
            }
            Stmt::Shove(shove) => {
                let shover = self.shover(shove);
                let shoving = step::<R>(move |run| if shover.shove(run)? { Ok(()) } else { Err(FAULT) });
                self.guarded([&shove.guard].into_iter().filter(|guard| **guard != Expr::TRUE), shoving)
            }
            _ => unreachable!("it is a choice"),
        }
    }

    /// Makes the first match that changes anything.
    fn making(&mut self, rewrite: &Rewrite) -> Search<R> {
        let effects = self.effects(&rewrite.effects);
        self.search(rewrite, effects.made_at_once().unwrap_or_else(|| if_changing(effects, make)))
    }

    /// Calls `then` for each match that changes anything, with its writes staged.
    fn changing(&mut self, rewrite: &Rewrite, then: impl Fn(&mut Run<R>) -> Flow + Send + Sync + 'static) -> Search<R> {
        let effects = self.effects(&rewrite.effects);
        self.search(rewrite, if_changing(effects, then))
    }

    fn search(&mut self, rewrite: &Rewrite, apply: Step<R>) -> Search<R> {
        let mut query = rewrite.query.clone();
        // Said as a test, that a symbol which takes a scan to work out is a new one shares the memo of the other tests.
        if let ([Effect::Write(write)], [pattern]) = (&rewrite.effects[..], &query.patterns[..])
            && let Some(nth) = (0..pattern.items.len())
                .find(|&nth| pattern.items[nth].is_solid() && pattern.offset(pattern.anchor, nth) == write.place.offset)
            && !pattern.has_runs()
            && write.symbol.has_scan()
            && !self.program.may_fault(&write.symbol)
        {
            let old = Expr::Symbol(Source::Register(pattern.items[nth].symbols[write.layer]));
            query.tests.push(Expr::compare(Comparison::Unequal, write.symbol.clone(), old));
        }
        let classes = query.items().filter(|item| item.is_solid()).flat_map(|item| &item.classes);
        let needed = classes.filter_map(|class| only_member(&(class & &self.survey.reachable)));
        let needed = needed.min_by_key(|&symbol| self.survey.drawn[symbol as usize]).unwrap_or(VOID) as usize;
        Search { needed, code: self.query(&query, apply) }
    }

    /// The first change, again and again.
    fn settle(&mut self, rewrites: &[Rewrite]) -> Step<R> {
        if let [only] = rewrites
            && let Some(shove) = self.as_shove(only)
        {
            let shover = self.shover_of_singles(&shove);
            return step(move |run| shover.shove(run).map(drop));
        }
        let rolled = self.temporary();
        let search = |(nth, rewrite)| match self.roll(rewrite, &rewrites[..nth]) {
            None => self.making(rewrite),
            Some(roll) => self.changing(rewrite, move |run| {
                run.registers[rolled] = roll.extend(run) as i64;
                make(run)
            }),
        };
        let searches = Searches(rewrites.iter().enumerate().map(search).collect());
        step(move |run| {
            fix(run, |run: &mut Run<R>| {
                run.registers[rolled] = 0;
                Ok(usize::from(searches.any_found(run)?) + run.index(rolled))
            })
        })
    }

    fn each(&mut self, rewrites: &[Rewrite]) -> Step<R> {
        self.has_stamps = true;
        // Conditions may use the stamps in between, so the cells that have changed get theirs again when they have.
        let latest = self.temporary();
        let gather = move |run: &mut Run<R>| {
            let memory = &mut run.memory;
            if memory.gathered.is_empty() || memory.registers[latest] != i64::from(memory.stamp) {
                let stamp = memory.next_stamp();
                memory.registers[latest] = stamp.into();
                memory.gathered.iter().for_each(|entry| memory.stamps[entry.slot / LAYERS] = stamp);
            }
            if memory.staged.iter().all(|entry| memory.stamps[entry.slot / LAYERS] != memory.stamp) {
                memory.staged.iter().for_each(|entry| memory.stamps[entry.slot / LAYERS] = memory.stamp);
                memory.gathered.extend_from_slice(&memory.staged);
            }
            memory.staged.clear();
            Ok(())
        };
        let searches = Searches(rewrites.iter().map(|rewrite| self.changing(rewrite, gather)).collect());
        step(move |run| {
            searches.any_found(run)?;
            let memory = &mut run.memory;
            memory.store.write(&memory.gathered);
            memory.gathered.clear();
            Ok(())
        })
    }
}

fn if_changing<R: Room>(effects: Effects<R>, then: impl Fn(&mut Run<R>) -> Flow + Send + Sync + 'static) -> Step<R> {
    step(move |run| if effects.stage(run)? && !run.staged.is_empty() { then(run) } else { Ok(()) })
}

/// Makes the staged writes, and ends the search for a match.
#[inline(always)]
fn make<R: Room>(run: &mut Run<R>) -> Flow {
    run.commit();
    Err(Exit::Found)
}

/// Runs forced statements that begin at a mark.
#[inline(always)]
pub fn force<R: Room>(forced: &Step<R>, mark: Mark, run: &mut Run<R>) -> Flow {
    forced(run)?;
    if run.store.trail.len() > mark.writes + MOST_LOOSE_WRITES {
        run.store.compact(mark);
    }
    Ok(())
}

/// Goes on until nothing changes. `advance` tells how many rounds that changed something it has taken.
#[inline(always)]
fn fix<R: Room>(run: &mut Run<R>, advance: impl Fn(&mut Run<R>) -> Result<usize, Exit>) -> Flow {
    let (start, mut rounds) = (run.store.mark(), 0);
    // Brent's method, on the states at which a stretch of rounds ends. Its length depends on the state before it alone.
    let (mut due, mut stretches, mut marked) = (UNWATCHED_ROUNDS, 0_usize, None);
    while rounds < limits::SETTLE_ROUNDS {
        match advance(run)? {
            0 => return run.spend(Tally::OTHER, rounds),
            taken => rounds += taken,
        }
        if rounds >= due {
            run.spend(Tally::OTHER, UNWATCHED_ROUNDS)?;
            run.store.compact(start);
            let state = run.store.delta(start);
            (due, stretches) = (rounds + UNWATCHED_ROUNDS.max(state.len()), stretches + 1);
            if marked.as_ref() == Some(&state) {
                break;
            }
            if stretches.is_power_of_two() {
                marked = Some(state);
            }
        }
    }
    Err(FAULT)
}
