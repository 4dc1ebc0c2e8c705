//! An async server for a graph with cycles. Its clients are tasks in the same process.
//!
//! A scope is a closure, so it cannot span an `await`. A task keeps roots while it waits, and opens
//! a short scope for each request. However long it waits, it never holds up the collector.
#![forbid(unsafe_code)]

use std::collections::{HashSet, VecDeque};

use gc_core::{Gc, GcMap, Heap, Mutator, Root, Trace};
use tokio::sync::{mpsc, oneshot};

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

fn answer<'gc>(cx: &Mutator<'gc>, people: &People<'gc>, request: Request) -> Option<u32> {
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
        Request::Distance(from, to) => return distance(people, from, to),
        Request::Unlist(id) => _ = people.remove(cx, &id),
    }
    None
}

/// It takes no lock, and what other tasks unlink meanwhile stays good until the scope ends.
fn distance(people: &People<'_>, from: u32, to: u32) -> Option<u32> {
    let mut seen = HashSet::from([from]);
    let mut queue = VecDeque::from([(from, people.get(&from)?, 0)]);
    while let Some((id, person, steps)) = queue.pop_front() {
        if id == to {
            return Some(steps);
        }
        let unseen = person.friends.iter().filter(|&(&id, _)| seen.insert(id));
        queue.extend(unseen.map(|(&id, friend)| (id, friend, steps + 1)));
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
            while let Some((request, reply)) = requests.recv().await {
                // A client that has left needs no answer.
                _ = reply.send(people.with(|cx, people| answer(cx, &people, request)));
            }
        });
        connection
    }

    async fn ask(&self, request: Request) -> Option<u32> {
        let (reply, answer) = oneshot::channel();
        self.0
            .send((request, reply))
            .await
            .expect("the server is up");
        answer.await.expect("the server answers")
    }
}

/// Builds a ring of friends, measures it, and unlists it.
async fn client(server: Connection, number: u32) {
    const RING: u32 = 50;
    let member = |place| number * RING + place % RING;
    for place in 0..RING {
        server
            .ask(Request::Befriend(member(place), member(place + 1)))
            .await;
    }
    let across = server.ask(Request::Distance(member(0), member(30))).await;
    assert_eq!(across, Some(RING - 30));
    for place in 0..RING {
        server.ask(Request::Unlist(member(place))).await;
    }
}

fn main() -> std::io::Result<()> {
    let heap = Heap::new();
    let people: Root<People> = heap.enter(|cx| cx.root(cx.alloc(People::new())));
    tokio::runtime::Runtime::new()?.block_on(async {
        let mut clients = tokio::task::JoinSet::new();
        for number in 0..200 {
            clients.spawn(client(Connection::open(people.clone()), number));
        }
        clients.join_all().await;
    });

    heap.collect();
    let stats = heap.stats();
    assert!(stats.freed_objects >= 200 * 50, "every ring is garbage");
    println!(
        "{} of {} objects were freed",
        stats.freed_objects, stats.allocated_objects
    );
    Ok(())
}

#[test]
fn clients_get_answers_and_their_rings_are_freed() -> std::io::Result<()> {
    main()
}
