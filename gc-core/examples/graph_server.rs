//! An async server for a graph with cycles. Its clients are tasks in the same process.
//!
//! `attach` takes a closure, so it cannot span an `await`. A task keeps a root while it waits, and
//! attaches for each request. Neither a long wait nor a long search holds up the collector.
//!
//! A root does not keep its heap alive, so a task asks for the heap each time, and ends if it is gone.
#![forbid(unsafe_code)]

use std::collections::{HashSet, VecDeque};

use gc_core::{Gc, GcMap, Heap, Kept, Root, Thread, Trace};
use tokio::sync::oneshot::error::RecvError;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

type People<'gc> = GcMap<'gc, u32, Gc<'gc, Person<'gc>>>;

#[derive(Trace)]
struct Person<'gc> {
    friends: People<'gc>,
}

enum Request {
    Befriend(u32, u32),
    /// How many friendships apart two people are.
    Distance(u32, u32),
    /// Unlists a person, who lives on only while a listed one leads there.
    Unlist(u32),
}

fn answer(thread: &mut Thread, people: &Root<People<'static>>, request: Request) -> Option<u32> {
    let cx = thread.safepoint();
    let people = people.get(cx);
    match request {
        Request::Befriend(a, b) => {
            let stranger = || {
                cx.alloc(Person {
                    friends: GcMap::new(),
                })
            };
            let [first, second] = [a, b].map(|id| people.get_or_insert_with(cx, id, stranger));
            first.friends.insert(cx, b, second);
            second.friends.insert(cx, a, first);
        }
        Request::Distance(from, to) => {
            let person = cx.keep(people.get(&from)?);
            return distance(thread, (from, person), to);
        }
        Request::Unlist(id) => _ = people.remove(cx, &id),
    }
    None
}

type KeptPerson = Kept<Gc<'static, Person<'static>>>;

/// It takes no lock, and the queue keeps alive anyone whom other tasks unlink meanwhile.
fn distance(thread: &mut Thread, from: (u32, KeptPerson), to: u32) -> Option<u32> {
    let mut seen = HashSet::from([from.0]);
    let mut queue = VecDeque::from([(from, 0)]);
    while let Some(((id, person), steps)) = queue.pop_front() {
        if id == to {
            return Some(steps);
        }
        let cx = thread.safepoint();
        let person = person.get(cx);
        let unseen = person.friends.iter().filter(|&(&id, _)| seen.insert(id));
        queue.extend(unseen.map(|(&id, friend)| ((id, cx.keep(friend)), steps + 1)));
    }
    None
}

/// A client's end of a connection, which has a task of its own in the server.
struct Connection(mpsc::Sender<(Request, oneshot::Sender<Option<u32>>)>);

impl Connection {
    fn open(people: Root<People<'static>>) -> Self {
        let (sender, mut requests) = mpsc::channel(1);
        let connection = Self(sender);
        tokio::spawn(async move {
            // The handle keeps the heap until the answer is made, and is not held while waiting.
            while let Some((request, reply)) = requests.recv().await
                && let Some(heap) = people.heap()
            {
                let found = heap.attach(|thread| answer(thread, &people, request));
                drop(heap);
                // A client that has left needs no answer.
                _ = reply.send(found);
            }
        });
        connection
    }

    /// It fails once the server has shut down.
    async fn ask(&self, request: Request) -> Result<Option<u32>, RecvError> {
        let (reply, answer) = oneshot::channel();
        // If the task has ended, this drops `reply`, which fails the wait.
        _ = self.0.send((request, reply)).await;
        answer.await
    }
}

/// Builds a ring of friends, measures it, and unlists it.
async fn client(server: Connection, number: u32) -> Result<(), RecvError> {
    const RING: u32 = 50;
    let member = |place| number * RING + place % RING;
    for place in 0..RING {
        let request = Request::Befriend(member(place), member(place + 1));
        server.ask(request).await?;
    }
    let across = server.ask(Request::Distance(member(0), member(30))).await?;
    assert_eq!(across, Some(RING - 30));
    for place in 0..RING {
        server.ask(Request::Unlist(member(place))).await?;
    }
    Ok(())
}

/// Asks until the server shuts down.
async fn straggler(server: Connection) {
    while server.ask(Request::Distance(0, 1)).await.is_ok() {}
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (heap, runtime) = (Heap::new(), tokio::runtime::Runtime::new()?);
    let people: Root<People> = heap.enter(|cx| cx.root(cx.alloc(People::new())));
    let late = runtime.block_on(async {
        let late = tokio::spawn(straggler(Connection::open(people.clone())));
        let clients = (0..200).map(|number| client(Connection::open(people.clone()), number));
        let results = JoinSet::from_iter(clients).join_all().await;
        Result::from_iter(results).map(|()| late)
    })?;

    heap.collect();
    let stats = heap.stats();
    assert!(stats.freed_objects >= 200 * 50, "every ring is garbage");
    println!(
        "{} of {} objects were freed",
        stats.freed_objects, stats.allocated_objects
    );

    drop(heap);
    runtime.block_on(late)?;
    assert!(people.heap().is_none(), "no task has kept the heap");
    Ok(())
}

#[test]
fn clients_get_answers_and_a_straggler_outlives_the_heap() {
    main().unwrap();
}
