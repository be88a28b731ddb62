package disk

import (
	"sync"
	"sync/atomic"
)

const (
	// pointReads is how many pages a segment reads one by one, before it takes its
	// readers to want more than a few answers.
	pointReads = 256
	// runAhead is how far to read past a value that follows the one read before.
	runAhead = 128 << 10
	// maxFraming is above what Badger puts between two values.
	maxFraming = 64
)

// readAhead tells the system how a segment's value logs are being read: at first
// just the pages that are asked for, and once widened, what lies around them too.
// Badger does not give out its mappings, but a value's capacity runs to the end of one.
type readAhead struct {
	wide atomic.Bool

	mu   sync.Mutex
	logs map[*byte][]byte // as much of each as is known, by its last byte
	left int              // of its log, after the latest value
}

// before is called with a value that is about to be read.
func (r *readAhead) before(value []byte) {
	if r.wide.Load() || len(value) == 0 {
		return
	}
	log := value[:cap(value)]
	r.mu.Lock()
	if end := &log[len(log)-1]; !r.wide.Load() && len(log) > len(r.logs[end]) {
		if r.logs == nil {
			r.logs = map[*byte][]byte{}
		}
		r.logs[end] = log
		adviseScattered(log, true)
	}
	gap, wanted := r.left-len(log), len(value)+maxFraming
	r.left = len(log) - len(value)
	r.mu.Unlock()
	if 0 <= gap && gap < maxFraming {
		wanted += runAhead
	}
	adviseSoon(log[:min(wanted, len(log))])
}

// widen suits readers of many pages from now on.
func (r *readAhead) widen() {
	if r.wide.Load() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wide.Store(true)
	for _, log := range r.logs {
		adviseScattered(log, false)
	}
}
