package text

import (
	"cmp"
	"context"
	"crypto/sha256"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Options control Read. The zero value suits counting.
type Options struct {
	Threads int   // by default, all cores
	Memory  int64 // bounds the blocks in flight, and so the longest record; 0 for no bound
	// Records asks for a Record for each line or record, blank ones too. Prose
	// is then split within each record, and lines are not joined.
	Records bool
	Hash    bool // compute Summary.Hash
	Tables  bool // accept count tables, whose blocks have Rows

	blockSize int // for tests
}

// A Summary describes a source that was read to its end.
type Summary struct {
	Bytes        int64    // of content, after decompression
	SkippedLines int      // bad lines or records, with Source.SkipBadLines
	PassedRows   int      // blank rows, and others that are no record
	Hash         [32]byte // SHA-256 of the decompressed content, with Options.Hash
	Header       []byte   // as in Block
}

const (
	maxBlock = 1 << 20
	minBlock = 32 << 10
	// The memory that a job is allowed for each byte of ordinary text.
	blockCost        = 12
	recordsBlockCost = 24
)

// Read tokenises sources on all threads, and calls use with each block, in
// input order and on the caller's goroutine. It stops at the first error from a
// source, from use or from ctx. The tokens do not depend on opts.Threads or
// opts.Memory.
//
// If Read stops while a Stream is blocked, one goroutine remains until that
// read returns.
func Read(ctx context.Context, rules Rules, sources []Source, opts Options, use func(*Block) error) ([]Summary, error) {
	rules, err := rules.Resolve()
	if err != nil {
		return nil, err
	}
	r := reading{opts: opts, use: use, layouts: make([]*layout, len(sources)), summaries: make([]Summary, len(sources))}
	short, size := true, 0
	for i, source := range sources {
		if r.layouts[i], err = newLayout(source, rules, opts); err != nil {
			return nil, err
		}
		size += len(source.text)
		short = short && source.isString && size <= minBlock
	}
	if short {
		err = r.inline(ctx)
	} else {
		err = r.parallel(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.summaries, nil
}

// A reading is one call of Read.
type reading struct {
	opts      Options
	use       func(*Block) error
	layouts   []*layout
	summaries []Summary
	rows      rowTally // of the source at hand
}

var smallJobs = sync.Pool{New: func() any { return new(job) }}

// inline reads on the caller's goroutine alone.
func (r *reading) inline(ctx context.Context) error {
	j := smallJobs.Get().(*job)
	defer smallJobs.Put(j)
	return r.cut(ctx, maxBlock, func() *job { return j }, func(j *job) error {
		j.run()
		return r.deliver(j)
	})
}

// parallel cuts on one goroutine, tokenises on several and delivers on this one.
func (r *reading) parallel(ctx context.Context) error {
	threads, jobs, size := r.opts.plan()
	free, work, ordered := make(chan *job, jobs), make(chan *job, jobs), make(chan *job, jobs)
	for range jobs {
		free <- newJob()
	}
	// A long record swells its block, so bytes in flight are counted as well as jobs.
	swollen := 2 * size
	room := semaphore.NewWeighted(int64(jobs * swollen))
	weight := func(j *job) int64 { return int64(min(len(j.data), jobs*swollen)) }
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var cutErr error
	running.Go(func() {
		defer close(ordered)
		defer close(work)
		cutErr = r.cut(ctx, size, func() *job {
			select {
			case j := <-free:
				return j
			case <-ctx.Done():
				return nil
			}
		}, func(j *job) error {
			if err := room.Acquire(ctx, weight(j)); err != nil {
				return err
			}
			work <- j
			ordered <- j
			return nil
		})
	})
	for range threads {
		running.Go(func() {
			for j := range work {
				if ctx.Err() == nil {
					j.run()
				}
				j.done <- struct{}{}
			}
		})
	}
	for j := range ordered {
		<-j.done
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.deliver(j); err != nil {
			return err
		}
		if room.Release(weight(j)); len(j.data) > swollen {
			j = newJob() // to let go of its buffers
		}
		free <- j
	}
	return cutErr
}

// plan fits the threads, the jobs in flight and the block size into Memory.
func (o Options) plan() (threads, jobs, size int) {
	if threads = o.Threads; threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	jobs, size = threads+2, maxBlock // one more being cut, and one being used
	text := o.Memory / blockCost
	if o.Records {
		text = o.Memory / recordsBlockCost
	}
	if o.Memory > 0 {
		size = int(max(minBlock, min(maxBlock, text/int64(jobs))))
		jobs = int(max(2, min(int64(jobs), text/int64(size))))
	}
	return min(threads, jobs), jobs, size
}

// cut fills jobs from take with the chunks of every source, and submits them.
// take returns nil only once ctx is done.
func (r *reading) cut(ctx context.Context, size int, take func() *job, submit func(*job) error) error {
	for i, layout := range r.layouts {
		var m meter
		if r.opts.Hash {
			m.hash = sha256.New()
		}
		in, err := layout.source.input(ctx, &m)
		if err != nil {
			return err
		}
		c := cutter{layout: layout, in: in, size: cmp.Or(r.opts.blockSize, size), longest: r.opts.recordLimit(), line: 1, answered: i == 0}
		for !c.done && err == nil {
			j := take()
			if err = ctx.Err(); err != nil {
				break
			}
			if err = c.next(&j.chunk); err == nil {
				j.layout, j.Source, j.Read = layout, i, m.stored.Load()
				err = submit(j)
			}
		}
		in.Close() // nothing was written, so nothing can be lost
		if err != nil {
			return err
		}
		r.summaries[i].Bytes = m.content.Load()
		if m.hash != nil {
			m.hash.Sum(r.summaries[i].Hash[:0])
		}
	}
	return nil
}

func (r *reading) deliver(j *job) error {
	if j.err != nil {
		return j.err
	}
	if err := r.rows.add(j); err != nil {
		return err
	}
	r.summaries[j.Source].SkippedLines += j.skipped
	r.summaries[j.Source].PassedRows += j.passed
	if j.Header != nil {
		r.summaries[j.Source].Header = j.Header
	}
	if len(j.data) == 0 && !j.Idle && j.Header == nil {
		return nil
	}
	return r.use(&j.Block)
}
