// Command search does the work of the load benchmark's search scenario on Go's collector: a long
// search that allocates, beside short requests, under a soft limit.
package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

const (
	nodes           = 2_000_000
	searches        = 4
	limit           = 640 << 20 // GOMEMLIMIT overrides it.
	betweenRequests = 500 * time.Microsecond
)

type node struct {
	edges     [4]*node
	reachedBy uint64 // The last search to reach it.
	tolls     [11]uint64
}

// A path is a way to a node, which shares its start with others.
type path struct {
	end    *node
	before *path
	costs  [6]uint64
}

func newPath(before *path, end *node) *path {
	p := &path{end: end, before: before}
	if before != nil {
		p.costs = before.costs
	}
	for kind := range p.costs {
		p.costs[kind] += end.tolls[kind]
	}
	return p
}

func newGraph() []*node {
	graph := make([]*node, nodes)
	for i := range graph {
		graph[i] = new(node)
		for kind := range graph[i].tolls {
			graph[i].tolls[kind] = uint64(i % 100)
		}
	}
	random := uint64(1)
	for _, from := range graph {
		for edge := range from.edges {
			random = random*6_364_136_223_846_793_005 + 1
			from.edges[edge] = graph[(random>>33)%nodes]
		}
	}
	return graph
}

// A queue is a ring that doubles, as Rust's VecDeque is. Its length is a power of two.
type queue struct {
	ring         []*path
	first, count int
}

func (q *queue) push(p *path) {
	if q.count == len(q.ring) {
		larger := make([]*path, max(4, 2*q.count))
		moved := copy(larger, q.ring[q.first:])
		copy(larger[moved:], q.ring[:q.first])
		q.ring, q.first = larger, 0
	}
	q.ring[(q.first+q.count)&(len(q.ring)-1)] = p
	q.count++
}

func (q *queue) pop() *path {
	p := q.ring[q.first]
	q.ring[q.first] = nil
	q.first, q.count = (q.first+1)&(len(q.ring)-1), q.count-1
	return p
}

// explore searches breadth first from node number, and sums the costs of the paths that it finds.
func explore(graph []*node, number uint64) (sum uint64) {
	origin := graph[number]
	origin.reachedBy = number
	var waiting queue
	waiting.push(newPath(nil, origin))
	for waiting.count > 0 {
		p := waiting.pop()
		sum += p.costs[0]
		for _, next := range p.end.edges {
			// Made before it is known to be wanted, so three in four are garbage.
			longer := newPath(p, next)
			if next.reachedBy != number {
				next.reachedBy = number
				waiting.push(longer)
			}
		}
	}
	return sum
}

type link struct {
	next    *link
	payload [7]uint64
}

// A window is a fixed amount of live data, of which the oldest is replaced again and again.
type window struct {
	slots   []*link
	written int
}

// churn allocates so many KiB, each as 16 linked objects.
func (w *window) churn(kib int) {
	for range kib {
		var chain *link
		for i := range uint64(16) {
			chain = &link{chain, [7]uint64{i, i, i, i, i, i, i}}
		}
		w.slots[w.written%len(w.slots)] = chain
		w.written++
	}
}

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit)
	}
	graph := newGraph()
	sessions := window{slots: make([]*link, 4<<10)}
	sessions.churn(len(sessions.slots))
	runtime.GC()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	requests := make([]time.Duration, 0, 1<<16)
	checksum := make(chan uint64, 1)
	start := time.Now()
	go func() {
		var sum uint64
		for number := range uint64(searches) {
			sum += explore(graph, number+1)
		}
		checksum <- sum
	}()
	for len(checksum) == 0 {
		began := time.Now()
		sessions.churn(4)
		requests = append(requests, time.Since(began))
		time.Sleep(betweenRequests)
	}
	wall := time.Since(start)
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(graph)

	slices.Sort(requests)
	at := func(quantile float64) time.Duration {
		return requests[int(math.Ceil(quantile*float64(len(requests))))-1]
	}
	fmt.Printf("checksum %d in %.2fs and %d cycles\n", <-checksum, wall.Seconds(), after.NumGC-before.NumGC)
	fmt.Printf("graph: %d MiB, peak resident: %s\n", before.HeapAlloc>>20, peakResident())
	fmt.Printf("requests: %d with p50 %v, p99 %v, p99.9 %v, max %v\n",
		len(requests), at(0.5), at(0.99), at(0.999), at(1))
}

// peakResident is the whole process's, which only Linux tells.
func peakResident() string {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%d MiB", kib>>10)
}
