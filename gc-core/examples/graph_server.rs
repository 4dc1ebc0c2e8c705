//! An async server for a graph with cycles. Its clients are tasks in the same process.
//!
//! `attach` takes a closure, so it cannot span an `await`. A task keeps a root while it waits, and
//! attaches for each request. Neither a long wait nor a long search holds up the collector.
#![forbid(unsafe_code)]

use std::collections::{HashSet, VecDeque};

use gc_core::{Gc, GcMap, Heap, Kept, Root, Thread, Trace};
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
    fn open(heap: Heap, people: Root<People<'static>>) -> Self {
        let (sender, mut requests) = mpsc::channel(1);
        let connection = Self(sender);
        tokio::spawn(async move {
            while let Some((request, reply)) = requests.recv().await {
                // A client that has left needs no answer.
                _ = reply.send(heap.attach(|thread| answer(thread, &people, request)));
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
            let server = Connection::open(heap.clone(), people.clone());
            clients.spawn(client(server, number));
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
