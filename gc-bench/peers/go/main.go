// Command yardstick runs one workload on Go's collector and prints one JSON line.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"math"
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"
)

// A workload runs on one thread, records each operation's latency and returns a checksum.
type workload struct {
	size, ops int
	run       func(job) uint64
}

type job struct {
	size, ops int
	seed      uint64
	tape      []token
	latency   *histogram
}

var workloads = map[string]workload{
	"trees":   {20, 0, runTrees},
	"splay":   {8000, 300_000, runSplay},
	"json":    {16, 400, runJSON},
	"window":  {200_000, 4_000_000, runWindow},
	"eval":    {100_000, 500_000, runEval},
	"persist": {1 << 20, 3_000_000, runPersist},
	"serve":   {300_000, 1_000_000, runServe},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || workloads[os.Args[1]].run == nil {
		log.Fatal("usage: yardstick trees|splay|json|window|eval|persist|serve [--size N] [--ops N] [--threads N] [--input FILE]")
	}
	name, w := os.Args[1], workloads[os.Args[1]]
	flags := flag.NewFlagSet(name, flag.ExitOnError)
	size := flags.Int("size", w.size, "live set")
	ops := flags.Int("ops", w.ops, "operations per thread")
	threads := flags.Int("threads", 1, "mutator threads")
	input := flags.String("input", "", "JSON document")
	flags.Parse(os.Args[2:])

	var tape []token
	if name == "json" {
		tape = readTape(*input)
	}
	sums, latencies := make([]uint64, *threads), make([]histogram, *threads)
	var running sync.WaitGroup
	start := time.Now()
	for t := range *threads {
		running.Add(1)
		go func() {
			defer running.Done()
			sums[t] = w.run(job{*size, *ops, uint64(t + 1), tape, &latencies[t]})
		}()
	}
	running.Wait()
	wall := time.Since(start)

	var checksum uint64
	var latency histogram
	for t := range *threads {
		checksum += sums[t]
		latency.merge(&latencies[t])
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	json.NewEncoder(os.Stdout).Encode(map[string]any{
		"workload": name, "checksum": checksum, "wall_s": wall.Seconds(),
		"cycles": stats.NumGC, "allocations": stats.Mallocs,
		"pause_p50_us": pauseMicros(0.5), "pause_p99_us": pauseMicros(0.99), "pause_max_us": pauseMicros(1),
		"op_p50_us": latency.micros(0.5), "op_p99_us": latency.micros(0.99),
		"op_p999_us": latency.micros(0.999), "op_max_us": latency.micros(1),
	})
}

// pauseMicros is a quantile of single stop-the-world pauses, time to stop included.
// It takes the bucket's lower edge, which favours Go.
func pauseMicros(quantile float64) float64 {
	sample := []metrics.Sample{{Name: "/sched/pauses/total/gc:seconds"}}
	metrics.Read(sample)
	pauses := sample[0].Value.Float64Histogram()
	return math.Max(0, pauses.Buckets[bucketAt(pauses.Counts, quantile)]) * 1e6
}

// splitmix is the SplitMix64 generator.
type splitmix uint64

func (s *splitmix) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
