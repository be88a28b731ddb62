package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gramdb/gramdb/store/internal/block"
	"github.com/gramdb/gramdb/store/internal/spill"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A BlockPart is one share of a count that is spread over many processes. Each
// share goes through [MapBlocks], each partition of their blocks through
// [ReduceBlocks], and all that those write through [DB.LoadBlocks].
// docs/spark.md describes the stages.
type BlockPart struct {
	Job         string // names the count in the history, and keeps other jobs' blocks out
	Settings    Settings
	Part, Parts int // Part is from 0
	Partitions  int
}

// MapBlocks counts text, and writes the counts as blocks for each partition.
// It needs no store, and spills to the temporary folder.
func MapBlocks(ctx context.Context, opts Options, p BlockPart, w io.Writer, sources ...text.Source) error {
	settings, err := p.Settings.resolve()
	if err != nil {
		return err
	}
	if min(p.Parts, p.Partitions) < 1 || max(p.Parts, p.Partitions) > block.MaxParts {
		return fmt.Errorf("a job has 1 to %d parts and partitions, not %d and %d", block.MaxParts, p.Parts, p.Partitions)
	}
	if p.Part < 0 || p.Part >= p.Parts {
		return fmt.Errorf("the parts of this job are 0 to %d, not %d", p.Parts-1, p.Part)
	}
	return withoutStore(opts, func(db *DB) error {
		b := &batch{db: db, rules: settings.Rules}
		if err := b.read(ctx, sources); err != nil {
			return err
		}
		defer b.space.Close()
		var totals block.Totals
		digest := sha256.New()
		for _, source := range b.parts {
			totals.Bytes, totals.Sentences = totals.Bytes+source.Bytes, totals.Sentences+source.sentences
			if totals.Tokens += source.tokens; totals.Tokens < 0 {
				return trie.ErrOverflow
			}
			digest.Write(source.Hash[:])
		}
		totals.Digest = hex.EncodeToString(digest.Sum(nil))
		job := block.Job{Name: p.Job, Order: settings.Order, Rules: settings.Rules, Parts: p.Parts, Partitions: p.Partitions}
		return db.writeBlocks(ctx, w, block.Header{Job: job, Part: p.Part, Totals: &totals, First: b.first}, b, totals.Tokens+totals.Sentences)
	})
}

// ReduceBlocks sums all the blocks of one partition, which may come in any order,
// and writes the sums as blocks. It writes nothing if any is missing, repeated or
// damaged. It needs no store, and spills to the temporary folder.
func ReduceBlocks(ctx context.Context, opts Options, w io.Writer, r io.Reader) error {
	return withoutStore(opts, func(db *DB) error {
		in, err := db.readBlocks(ctx, r, func(job block.Job) error {
			if job.Reduced {
				return errors.New("these blocks are already reduced; load them")
			}
			return nil
		})
		if err != nil {
			return err
		}
		defer in.space.Close()
		job := in.Job
		job.Reduced, job.Parts, job.Partitions = true, job.Partitions, 1
		return db.writeBlocks(ctx, w, block.Header{Job: job, Part: in.Partition, Totals: &in.totals, First: in.first}, in, in.size())
	})
}

// withoutStore lends work a DB that stays empty, for its budget and scratch files.
func withoutStore(opts Options, work func(*DB) error) error {
	dir, err := os.MkdirTemp("", "gramdb-")
	if err != nil {
		return fmt.Errorf("cannot make a folder for scratch files: %w", err)
	}
	defer os.RemoveAll(dir)
	opts.Create = true
	db, err := Open(dir, opts)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}

// writeBlocks sorts and sums an input, and writes it as the part that h describes.
func (db *DB) writeBlocks(ctx context.Context, w io.Writer, h block.Header, in input, size int64) error {
	words, _, err := in.vocabulary(ctx)
	if err != nil {
		return err
	}
	// The sorter and then the waiting blocks get less than an update's sorter
	// does, since the spellings stay.
	memory := db.share(sortingShare * 2 / 3)
	out, numbers := block.NewWriter(w, h.Job, h.Part, words, memory)
	runs := spill.New(db.share(runShare), db.disk.Scratch)
	defer runs.Close()
	shape := trie.Trie{Order: h.Order}
	sorter := trie.NewSorter(ctx, shape, trie.Resources{Memory: memory, Threads: db.opts.Threads, Spill: runs, Words: size})
	err = in.feed(ctx, numbers, &intake{Sorter: sorter, trie: shape, progress: func(int64) {}})
	if err = cmp.Or(sorter.Close(), err); err != nil {
		return err
	}
	sorted := sorter.Sorted(trie.None)
	for n := 0; sorted.Key() != nil; n++ {
		if n%(1<<16) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := out.Add(sorted.Key(), sorted.Count()); err != nil {
			return err
		}
		sorted.Next()
	}
	if err := sorted.Err(); err != nil {
		return err
	}
	return out.Close(*h.Totals, h.First)
}

// LoadBlocks adds the reduced blocks of every partition of a job to a corpus, as
// if the job's text had been added, and commits. They may come in any order. It
// changes nothing if any is missing, repeated or damaged, if the corpus has other
// settings than the job, or if it has the job's counts already. It reads all the
// blocks before it waits for its turn to write.
func (db *DB) LoadBlocks(ctx context.Context, corpus string, r io.Reader) (change Change, err error) {
	in, err := db.readBlocks(ctx, r, func(job block.Job) error {
		if !job.Reduced {
			return errors.New("these blocks are not reduced; reduce each partition, and load the results")
		}
		snapshot, err := db.Snapshot()
		if err != nil {
			return err
		}
		defer snapshot.Close()
		t, err := snapshot.catalog.blockTarget(corpus, job)
		corpus = t.name
		return err
	})
	if err != nil {
		return change, err
	}
	defer in.space.Close()
	if err := in.whole(); err != nil {
		return change, err
	}
	err = db.Update(ctx, func(tx *Tx) error {
		return tx.statement(ctx, func() (err error) {
			change, err = tx.applyBlocks(ctx, corpus, in)
			return err
		})
	})
	if err != nil {
		return Change{}, err
	}
	return change, nil
}

// blockTarget finds or makes a corpus with exactly the settings of a job.
func (c *catalog) blockTarget(corpus string, job block.Job) (target, error) {
	counted := Settings{job.Order, job.Rules}
	t, err := c.target(corpus, Settings{}, true)
	switch {
	case err != nil:
	case t.created:
		return c.target(corpus, counted, true)
	case t.state.settings() != counted:
		err = fmt.Errorf("corpus %q has %v, but the blocks were counted with %v; count again with its settings, or name a new corpus", t.name, t.state.settings(), counted)
	}
	return t, err
}

func (tx *Tx) applyBlocks(ctx context.Context, corpus string, in *blockInput) (Change, error) {
	t, err := tx.catalog.blockTarget(corpus, in.Job)
	change := Change{Corpus: t.name, Sentences: in.totals.Sentences, Tokens: in.totals.Tokens, Settings: t.state.settings(), Created: t.created}
	switch {
	case err != nil:
		return change, err
	case change.Tokens == 0 && t.created:
		return change, fmt.Errorf("%w to count: the input holds no words, so corpus %q was not created", ErrNoText, t.name)
	case change.Tokens == 0:
		tx.db.opts.Notice("the input holds no words, so nothing changed")
		return change, nil
	case t.created:
		change.First = in.first
	}
	// A job is remembered as a file is, so that a merge passes the memory on.
	key := fileKey(t.name, in.totals.Digest)
	if known, err := tx.catalog.get(key, new(int64)); err != nil {
		return change, err
	} else if known {
		return change, fmt.Errorf("corpus %q already has the counts of job %q; to add its text twice, count it under another job's name", t.name, in.Name)
	}
	if err := tx.catalog.set(key, 1); err != nil {
		return change, err
	}
	if err := tx.apply(ctx, &t.state, in, in.size(), false); err != nil {
		return change, err
	}
	if err := t.state.countSentences(change.Sentences, false); err != nil {
		return change, err
	}
	return change, tx.save(&t, Event{Action: "add", Source: "job " + in.Name, Bytes: in.totals.Bytes, Sentences: change.Sentences, Tokens: change.Tokens})
}
