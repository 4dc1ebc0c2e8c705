import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Runs any workload but json on a HotSpot collector and prints one JSON line. The Go files define them. */
public final class Yardstick {
    record Job(int size, int ops, long seed, Histogram latency) {}

    public static void main(String[] args) throws InterruptedException {
        String name = args[0];
        Map<String, Integer> flags = new HashMap<>(switch (name) {
            case "trees" -> Map.of("--size", 20, "--ops", 0);
            case "splay" -> Map.of("--size", 8000, "--ops", 300_000);
            case "window" -> Map.of("--size", 200_000, "--ops", 4_000_000);
            case "eval" -> Map.of("--size", 100_000, "--ops", 500_000);
            case "persist" -> Map.of("--size", 1 << 20, "--ops", 3_000_000);
            case "serve" -> Map.of("--size", 300_000, "--ops", 1_000_000);
            default -> throw new IllegalArgumentException("workloads: trees, splay, window, eval, persist, serve");
        });
        for (int i = 1; i < args.length; i += 2) flags.put(args[i], Integer.parseInt(args[i + 1]));

        Thread[] threads = new Thread[flags.getOrDefault("--threads", 1)];
        long[] sums = new long[threads.length];
        Histogram[] latencies = new Histogram[threads.length];
        long start = System.nanoTime();
        for (int i = 0; i < threads.length; i++) {
            int t = i;
            Job job = new Job(flags.get("--size"), flags.get("--ops"), t + 1, latencies[t] = new Histogram());
            threads[t] = new Thread(() -> sums[t] = switch (name) {
                case "trees" -> Tree.run(job);
                case "splay" -> Splay.run(job);
                case "eval" -> Machine.run(job);
                case "persist" -> Version.run(job);
                case "serve" -> Item.run(job);
                default -> window(job);
            });
            threads[t].start();
        }
        for (Thread thread : threads) thread.join();
        double wall = (System.nanoTime() - start) / 1e9;

        Histogram all = new Histogram();
        for (Histogram latency : latencies) all.merge(latency);
        long cycles = ManagementFactory.getGarbageCollectorMXBeans().stream()
            .filter(bean -> !bean.getName().contains("Pauses")).mapToLong(bean -> bean.getCollectionCount()).sum();
        System.out.printf(
            Locale.ROOT,
            "{\"workload\":\"%s\",\"checksum\":%s,\"wall_s\":%f,\"cycles\":%d,"
                + "\"op_p50_us\":%f,\"op_p99_us\":%f,\"op_p999_us\":%f,\"op_max_us\":%f}%n",
            name, Long.toUnsignedString(Arrays.stream(sums).sum()), wall, cycles,
            all.micros(0.5), all.micros(0.99), all.micros(0.999), all.micros(1));
    }

    static long window(Job job) {
        byte[][] window = new byte[job.size][];
        long sum = 0;
        job.latency.start();
        for (int op = 0; op < job.ops; op++) {
            byte[] old = window[op % job.size], fresh = new byte[1024];
            if (old != null) sum = sum * 31 + (old[op % 1024] & 0xff);
            Arrays.fill(fresh, (byte) (op + job.seed));
            window[op % job.size] = fresh;
            job.latency.lap();
        }
        return sum;
    }

    record Tree(Tree left, Tree right) {
        static Tree grow(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(grow(depth - 1), grow(depth - 1));
        }

        long count() { return left == null ? 1 : 1 + left.count() + right.count(); }

        static long run(Job job) {
            long sum = grow(job.size + 1).count();
            Tree longLived = grow(job.size);
            for (int depth = 4; depth <= job.size; depth += 4)
                for (int i = 0; i < 1 << (job.size - depth + 4); i++) sum += grow(depth).count();
            return sum + longLived.count();
        }
    }

    static final class Splay {
        record Branch(Object left, Object right) {}
        record Leaf(long[] numbers, byte[] text) {}
        static final class Node { long key; Object payload; Node left, right; }

        Node root;

        static Object payload(int depth, byte[] text) {
            if (depth == 0) return new Leaf(new long[] {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, text.clone());
            return new Branch(payload(depth - 1, text), payload(depth - 1, text));
        }

        static long weigh(Object payload) {
            if (payload instanceof Branch b) return weigh(b.left) + weigh(b.right);
            Leaf leaf = (Leaf) payload;
            return leaf.numbers[9] + leaf.text.length + leaf.text[4];
        }

        static boolean less(long a, long b) { return Long.compareUnsigned(a, b) < 0; }

        static Node splay(Node at, long key) {
            Node ends = new Node(), smaller = ends, larger = ends;
            while (key != at.key) {
                if (less(key, at.key)) {
                    Node child = at.left;
                    if (child != null && less(key, child.key)) { at.left = child.right; child.right = at; at = child; }
                    if (at.left == null) break;
                    larger.left = at; larger = at; at = at.left;
                } else {
                    Node child = at.right;
                    if (child != null && less(child.key, key)) { at.right = child.left; child.left = at; at = child; }
                    if (at.right == null) break;
                    smaller.right = at; smaller = at; at = at.right;
                }
            }
            smaller.right = at.left; larger.left = at.right;
            at.left = ends.right; at.right = ends.left;
            return at;
        }

        void insert(long key) {
            Node fresh = new Node();
            fresh.key = key;
            fresh.payload = payload(5, ("key " + Long.toUnsignedString(key) + " in a leaf").getBytes(StandardCharsets.US_ASCII));
            if (root != null) {
                Node near = splay(root, key);
                if (less(near.key, key)) { fresh.left = near; fresh.right = near.right; near.right = null; }
                else { fresh.right = near; fresh.left = near.left; near.left = null; }
            }
            root = fresh;
        }

        long evict() {
            Node top = root;
            if (top.left == null) { root = top.right; return top.key; }
            Node predecessor = splay(top.left, top.key);
            top.left = predecessor.left;
            return predecessor.key;
        }

        static long run(Job job) {
            Splay tree = new Splay();
            SplitMix keys = new SplitMix(job.seed);
            long sum = 0;
            for (int i = 0; i < job.size; i++) tree.insert(keys.next());
            job.latency.start();
            for (int i = 0; i < job.ops; i++) {
                tree.insert(keys.next());
                sum = sum * 31 + tree.evict();
                job.latency.lap();
            }
            while (tree.root != null) {
                Node least = splay(tree.root, 0);
                sum = sum * 31 + least.key + weigh(least.payload);
                tree.root = least.right;
            }
            return sum;
        }
    }

    record Version(Version left, Version right, long sum) {
        static Version filled(int depth) {
            return depth == 0 ? new Version(null, null, 1) : joined(filled(depth - 1), filled(depth - 1));
        }

        static Version joined(Version left, Version right) { return new Version(left, right, left.sum + right.sum); }

        Version with(long key, long number) {
            if (left == null) return new Version(null, null, number);
            return (key & 1) == 0 ? joined(left.with(key >>> 1, number), right) : joined(left, right.with(key >>> 1, number));
        }

        static long run(Job job) {
            SplitMix random = new SplitMix(job.seed);
            Version[] history = new Version[64];
            Version latest = filled(31 - Integer.numberOfLeadingZeros(job.size));
            long sum = 0;
            job.latency.start();
            for (int op = 0; op < job.ops; op++) {
                latest = latest.with(random.next() << (op % 10 == 0 ? 0 : 8), op);
                if (history[op % 64] != null) sum = sum * 31 + history[op % 64].sum;
                history[op % 64] = latest;
                job.latency.lap();
            }
            return sum;
        }
    }

    static final class Item {
        final long number;
        final byte[] text;
        Item next;

        Item(long number) {
            this.number = number;
            text = new byte[8 + (int) (number % 32)];
            text[0] = (byte) number;
        }

        static Item record(long number) {
            Item first = new Item(number), last = first;
            for (int i = 1; i < 4; i++) last = last.next = new Item(number + i);
            return first;
        }

        static long run(Job job) {
            SplitMix random = new SplitMix(job.seed);
            Item[] table = new Item[job.size];
            Arrays.setAll(table, Item::record);
            long sum = 0;
            job.latency.start();
            for (int op = 0; op < job.ops; op++) {
                int page = random.below(job.size);
                Item reply = new Item(page), last = reply;
                for (int i = 0; i < 8; i++)
                    for (Item from = table[(page + i) % job.size]; from != null; from = from.next) last = last.next = new Item(from.number);
                for (Item at = reply; at != null; at = at.next) sum = sum * 31 + (at.text[0] & 0xff) + at.text.length;
                if (op % 8 == 0) table[page] = record(op);
                job.latency.lap();
            }
            return sum;
        }
    }

    /** A value is a Long, a Pair or a Closure. */
    record Machine(Object[] table, SplitMix random, Histogram latency) {
        enum Form { NUMBER, VARIABLE, ASSIGN, ADD, LESS, CHOOSE, LAMBDA, CALL, LET, THEN, WHILE, CONS, HEAD, TAIL, IS_PAIR, EXCHANGE }
        record Expr(Form form, long n, Expr a, Expr b, Expr c) {}
        record Pair(Object head, Object tail) {}
        record Closure(Expr body, Env env) {}

        static final class Env {
            Object slot;
            final Env parent;

            Env(Object slot, Env parent) { this.slot = slot; this.parent = parent; }

            Env up(long levels) {
                Env env = this;
                for (long i = 0; i < levels; i++) env = env.parent;
                return env;
            }
        }

        long number(Expr x, Env e) { return (Long) eval(x, e); }

        Object eval(Expr x, Env e) {
            return switch (x.form) {
                case NUMBER -> x.n;
                case VARIABLE -> e.up(x.n).slot;
                case ASSIGN -> { e.up(x.n).slot = eval(x.a, e); yield 0L; }
                case ADD -> number(x.a, e) + number(x.b, e);
                case LESS -> Long.compareUnsigned(number(x.a, e), number(x.b, e)) < 0 ? 1L : 0L;
                case CHOOSE -> eval(number(x.a, e) != 0 ? x.b : x.c, e);
                case LAMBDA -> new Closure(x.a, e);
                case CALL -> {
                    Closure callee = (Closure) eval(x.a, e);
                    yield eval(callee.body, new Env(eval(x.b, e), callee.env));
                }
                case LET -> eval(x.b, new Env(eval(x.a, e), e));
                case THEN -> { eval(x.a, e); yield eval(x.b, e); }
                case WHILE -> { while (number(x.a, e) != 0) eval(x.b, e); yield 0L; }
                case CONS -> new Pair(eval(x.a, e), eval(x.b, e));
                case HEAD -> ((Pair) eval(x.a, e)).head;
                case TAIL -> ((Pair) eval(x.a, e)).tail;
                case IS_PAIR -> eval(x.a, e) instanceof Pair ? 1L : 0L;
                case EXCHANGE -> {
                    Object fresh = eval(x.a, e);
                    int place = random.below(table.length);
                    Object old = table[place];
                    table[place] = fresh;
                    latency.lap();
                    yield old;
                }
            };
        }

        static Expr n(long n) { return new Expr(Form.NUMBER, n, null, null, null); }
        static Expr v(long up) { return new Expr(Form.VARIABLE, up, null, null, null); }
        static Expr set(long up, Expr a) { return new Expr(Form.ASSIGN, up, a, null, null); }
        static Expr define(Expr body, Expr rest) { return f(Form.LET, n(0), f(Form.THEN, set(0, f(Form.LAMBDA, body)), rest)); }

        static Expr f(Form form, Expr... parts) {
            parts = Arrays.copyOf(parts, 3);
            return new Expr(form, 0, parts[0], parts[1], parts[2]);
        }

        static Expr program(int ops) {
            Expr build = f(Form.CHOOSE, f(Form.LESS, n(0), v(0)), f(Form.CONS, v(0), f(Form.CALL, v(1), f(Form.ADD, v(0), n(-1)))), n(0));
            Expr mapped = f(Form.CONS, f(Form.CALL, v(1), f(Form.HEAD, v(0))), f(Form.CALL, f(Form.CALL, v(2), v(1)), f(Form.TAIL, v(0))));
            Expr map = f(Form.LAMBDA, f(Form.CHOOSE, f(Form.IS_PAIR, v(0)), mapped, n(0)));
            Expr sum = f(Form.CHOOSE, f(Form.IS_PAIR, v(0)), f(Form.ADD, f(Form.HEAD, v(0)), f(Form.CALL, v(1), f(Form.TAIL, v(0)))), n(0));
            Expr list = f(Form.CALL, f(Form.CALL, v(3), f(Form.LAMBDA, f(Form.ADD, v(0), v(1)))), f(Form.CALL, v(4), n(16)));
            Expr step = f(Form.THEN, set(1, f(Form.ADD, v(1), f(Form.CALL, v(2), f(Form.EXCHANGE, list)))), set(0, f(Form.ADD, v(0), n(1))));
            Expr loop = f(Form.THEN, f(Form.WHILE, f(Form.LESS, v(0), n(ops)), step), v(1));
            return define(build, define(map, define(sum, f(Form.LET, n(0), f(Form.LET, n(0), loop)))));
        }

        static long run(Job job) {
            Machine machine = new Machine(new Object[job.size], new SplitMix(job.seed), job.latency);
            Arrays.fill(machine.table, 0L);
            job.latency.start();
            return machine.number(program(job.ops), null);
        }
    }

    static final class SplitMix {
        long state;

        SplitMix(long seed) { state = seed; }

        long next() {
            long z = state += 0x9e3779b97f4a7c15L;
            z = (z ^ z >>> 30) * 0xbf58476d1ce4e5b9L;
            z = (z ^ z >>> 27) * 0x94d049bb133111ebL;
            return z ^ z >>> 31;
        }

        int below(int bound) { return (int) Long.remainderUnsigned(next(), bound); }
    }

    /** Nanoseconds in 32 steps per power of two. */
    static final class Histogram {
        final long[] counts = new long[64 * 32];
        long last;

        void start() { last = System.nanoTime(); }

        void lap() {
            long now = System.nanoTime(), nanos = now - last;
            last = now;
            int shift = Math.max(58 - Long.numberOfLeadingZeros(nanos), 0);
            counts[shift * 32 + (int) (nanos >> shift)]++;
        }

        void merge(Histogram other) { Arrays.setAll(counts, i -> counts[i] + other.counts[i]); }

        double micros(double quantile) {
            long rank = (long) Math.ceil(quantile * Arrays.stream(counts).sum()), seen = 0;
            int bucket = 0;
            while ((seen += counts[bucket]) < rank) bucket++;
            int shift = Math.max(bucket / 32 - 1, 0);
            return ((long) (bucket - shift * 32) << shift) / 1e3;
        }
    }
}
