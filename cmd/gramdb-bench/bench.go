package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
)

// A bench is one run of the suites. Programs run in its folder, so the files
// that they are given have short names that need no quoting.
type bench struct {
	options
	ctx    context.Context
	log    io.Writer
	dir    string
	suite  string
	report report

	model   string   // the stem of KenLM's files, which names the text and the order
	probe   string   // a PROB statement about words of the training text
	built   bool     // mainStore holds the training text
	rebuild []sample // KenLM's times from text to its probing table
}

const (
	trainFile = "train.txt"
	testFile  = "test.txt"
	extraFile = "extra.txt"
	mainStore = "main.db"
)

func newBench(ctx context.Context, o options, log io.Writer) (b *bench, err error) {
	if o.gramdb, err = program(o.gramdb); err != nil {
		return nil, fmt.Errorf("%w; build ./cmd/gramdb and name it with --gramdb", err)
	}
	if o.kenlm != "" {
		lmplz, err := program(filepath.Join(o.kenlm, "lmplz"))
		if err != nil {
			return nil, fmt.Errorf("%w; --kenlm is the folder of KenLM's programs, usually build/bin", err)
		}
		o.kenlm = filepath.Dir(lmplz)
	}
	if o.work != "" {
		if o.work, err = filepath.Abs(o.work); err != nil {
			return nil, err
		}
		if err := os.MkdirAll(o.work, 0o777); err != nil {
			return nil, err
		}
	}
	b = &bench{options: o, ctx: ctx, log: log, suite: "prepare"}
	b.report = report{Train: filepath.Base(o.train), Order: o.order, Runs: o.runs, Cores: runtime.NumCPU(), System: runtime.GOOS + "/" + runtime.GOARCH}
	if b.dir, err = os.MkdirTemp(o.work, "gramdb-bench-"); err != nil {
		return nil, err
	}
	if err = b.prepare(); err == nil {
		err = b.checkCold()
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// checkCold leaves out the cold measurements where they cannot be made, unless
// nothing else was asked for.
func (b *bench) checkCold() error {
	if !wanted(b.caches, cold) || !wanted(b.suites, "score", "every") {
		return nil
	}
	err := evict(b.path(testFile))
	if err == nil {
		return preload(b.path(testFile))
	}
	err = fmt.Errorf("cannot measure a cold cache, which needs Linux and --work on a disk: %w", err)
	if !wanted(b.caches, warm) {
		return err
	}
	b.say("%v", err)
	b.caches = []string{warm}
	return nil
}

func program(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (b *bench) close() {
	if err := os.RemoveAll(b.dir); err != nil {
		b.say("%v", err)
	}
}

func (b *bench) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.dir, name)
}

func (b *bench) say(format string, args ...any) {
	fmt.Fprintf(b.log, "%s: %s\n", b.suite, fmt.Sprintf(format, args...))
}

// compare adds a row to the report.
func (b *bench) compare(measure string, ours figure, baseline string, theirs figure) {
	r := row{Suite: b.suite, Measure: measure, Gramdb: ours, Baseline: baseline, Theirs: theirs}
	if theirs.Value != 0 {
		r.Ratio = ours.Value / theirs.Value
	}
	b.report.Rows = append(b.report.Rows, r)
}

func (b *bench) ours(args ...string) command {
	return command{args: append([]string{b.gramdb}, args...)}
}

// buildStore is a job that counts a file into a new store.
func (b *bench) buildStore(store, file string, flags ...string) job {
	return func() (sample, error) {
		if err := os.RemoveAll(b.path(store)); err != nil {
			return sample{}, err
		}
		c := b.ours(append([]string{"add", store, file, "--order", strconv.Itoa(b.order)}, flags...)...)
		c.watch = true
		b.say("building %s from %s", store, file)
		return b.run(c)
	}
}

// needStore builds mainStore unless a suite has.
func (b *bench) needStore() (err error) {
	if !b.built {
		_, err = b.buildStore(mainStore, trainFile)()
		b.built = err == nil
	}
	return err
}

// needModels builds both sides' models of the training text, if need be.
func (b *bench) needModels() error {
	if err := b.needStore(); err != nil {
		return err
	}
	if _, err := os.Stat(b.model + ".totals"); err == nil {
		return nil
	}
	_, err := b.buildKenLM(layouts...)
	return err
}

// copyStore replaces a store by a copy of mainStore.
func (b *bench) copyStore(to string) error {
	if err := os.RemoveAll(b.path(to)); err != nil {
		return err
	}
	defer settle() // or the next durable write would pay for the copy
	return os.CopyFS(b.path(to), os.DirFS(b.path(mainStore)))
}

func (b *bench) perplexityOf(store string) command {
	return b.ours("query", store, `PERPLEXITY FILE "`+testFile+`"`)
}

// compareProbes times one PROB from a new process on two stores.
func (b *bench) compareProbes(measure, store, baseline, other string) error {
	s, err := warmTurns(b.runs*quickRuns, b.job(b.ours("query", store, b.probe)), b.job(b.ours("query", other, b.probe)))
	if err == nil {
		b.compare(measure, timing(s[0]), baseline, timing(s[1]))
	}
	return err
}
