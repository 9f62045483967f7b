//! The one dataflow. Each exchange is an epoch: parcels are routed to their hosts, and timely's progress tracking
//! says when all of them have arrived.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender};

use timely::WorkerConfig;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{Allocator, Hooks};
use timely::dataflow::InputHandleVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::generic::operator::Operator;
use timely::worker::Worker;

use super::link::Link;
use super::{Loss, POLL, Parcels};

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Message {
    epoch: u64,
    from: usize,
    to: usize,
    #[serde(with = "serde_bytes")]
    parcel: Vec<u8>,
}

/// Makes one exchange for each request. A worker cannot move between threads, so it has this one to itself.
pub fn serve(
    links: Vec<Option<Link>>,
    own: usize,
    loss: &Loss,
    requests: &Receiver<Option<Parcels>>,
    replies: &Sender<Parcels>,
) {
    let (hosts, hooks) = (links.len(), Hooks::default());
    let threads = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
    let Ok((mut builders, _network)) = initialize_networking_from_sockets(threads, links, own, 1, hooks) else {
        return;
    };
    // A worker that has no clock never parks.
    let clock = Some(std::time::Instant::now());
    let mut worker = Worker::new(WorkerConfig::default(), Allocator::Tcp(builders.remove(0).build()), clock);

    let mut input = InputHandleVec::<u64, Message>::new();
    let (inbox, frontier) = (Rc::new(RefCell::new(Vec::new())), Rc::new(Cell::new(0)));
    worker.dataflow(|scope| {
        let (inbox, frontier) = (Rc::clone(&inbox), Rc::clone(&frontier));
        let route = Exchange::new(|message: &Message| message.to as u64);
        input.to_stream(scope).sink(route, "inbox", move |(arrivals, open)| {
            arrivals.for_each(|_, messages| inbox.borrow_mut().append(messages));
            frontier.set(open.frontier().first().copied().unwrap_or(u64::MAX));
        });
    });

    for epoch in 0.. {
        let request = loop {
            match requests.try_recv() {
                Ok(request) => break request,
                Err(_) => worker.step_or_park(Some(POLL)),
            };
        };
        let Some(parcels) = request else { break };
        for (to, parcel) in parcels.into_iter().enumerate() {
            input.send(Message { epoch, from: own, to, parcel });
        }
        input.advance_to(epoch + 1);
        worker.step_or_park_while(Some(POLL), || frontier.get() <= epoch);
        let mut arrived: Vec<Option<Vec<u8>>> = vec![None; hosts];
        for message in inbox.borrow_mut().extract_if(.., |message| message.epoch == epoch) {
            arrived[message.from] = Some(message.parcel);
        }
        match arrived.iter().position(Option::is_none) {
            Some(closed) => drop(loss.set(closed)),
            None => drop(replies.send(arrived.into_iter().flatten().collect())),
        }
    }
    input.close();
    while worker.step_or_park(Some(POLL)) {}
}
