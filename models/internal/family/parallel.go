package family

import (
	"sync"
	"sync/atomic"
)

// Share calls do for each task below tasks, on up to so many threads, and waits.
// Calls with the same thread never overlap.
func Share(threads, tasks int, do func(thread, task int)) {
	var next atomic.Int64
	work := func(thread int) {
		for task := int(next.Add(1) - 1); task < tasks; task = int(next.Add(1) - 1) {
			do(thread, task)
		}
	}
	var others sync.WaitGroup
	for thread := 1; thread < min(threads, tasks); thread++ {
		others.Go(func() { work(thread) })
	}
	work(0)
	others.Wait()
}
