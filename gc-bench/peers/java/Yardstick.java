import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Runs trees, splay or window on a HotSpot collector and prints one JSON line. */
public final class Yardstick {
    record Job(int size, int ops, long seed, Histogram latency) {}

    public static void main(String[] args) throws InterruptedException {
        String name = args[0];
        Map<String, Integer> flags = new HashMap<>(switch (name) {
            case "trees" -> Map.of("--size", 20, "--ops", 0);
            case "splay" -> Map.of("--size", 8000, "--ops", 300_000);
            case "window" -> Map.of("--size", 200_000, "--ops", 4_000_000);
            default -> throw new IllegalArgumentException("workloads: trees, splay, window");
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
        long state;

        long nextKey() {
            long z = state += 0x9e3779b97f4a7c15L;
            z = (z ^ z >>> 30) * 0xbf58476d1ce4e5b9L;
            z = (z ^ z >>> 27) * 0x94d049bb133111ebL;
            return z ^ z >>> 31;
        }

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
            tree.state = job.seed;
            long sum = 0;
            for (int i = 0; i < job.size; i++) tree.insert(tree.nextKey());
            job.latency.start();
            for (int i = 0; i < job.ops; i++) {
                tree.insert(tree.nextKey());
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
