package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/spf13/cobra"
	"github.com/ulikunitz/xz"
	"golang.org/x/sync/errgroup"

	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// onlyFor reports the first of some flags that was given, but belongs to other formats.
func onlyFor(cmd *cobra.Command, formats string, flags ...string) error {
	if i := slices.IndexFunc(flags, cmd.Flags().Changed); i >= 0 {
		return usagef("--%s is only for %s", flags[i], formats)
	}
	return nil
}

func (im *importing) arpa(cmd *cobra.Command, db *store.DB, sources []text.Source) error {
	if err := onlyFor(cmd, "count tables; an ARPA file is imported whole, or its backoffs would be wrong", "order", "skip-bad-lines"); err != nil {
		return err
	}
	if len(sources) != 1 {
		return usagef("a model comes from one ARPA file, not %d; import each under its own name", len(sources))
	}
	into := store.ModelImport{Name: im.corpus.name, Rules: im.corpus.Rules, Once: im.once, Replace: im.force}
	ngrams, err := arpa.Import(cmd.Context(), db, into, sources[0])
	if err != nil {
		return err
	}
	im.status.clear()
	var rows [][]any
	for i, n := range ngrams {
		rows = append(rows, []any{into.Name, i + 1, n})
	}
	if err := im.output.print([]string{"model", "order", "ngrams"}, rows...); err != nil {
		return fmt.Errorf("the store was updated, but %w", err)
	}
	return nil
}

// pruningFlags say what an ARPA export leaves out.
type pruningFlags struct {
	counts, vocabulary string
	entropy            float64
}

func (f *pruningFlags) declare(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.counts, "prune-counts", "", "drop n-grams that occur at most so often: a `list` by order, such as 0,0,1")
	cmd.Flags().Float64Var(&f.entropy, "prune-entropy", 0, "drop n-grams whose loss raises the perplexity by less than this `share`, such as 1e-8")
	cmd.Flags().StringVar(&f.vocabulary, "vocab", "", "keep only the words in this `file`")
}

func (f *pruningFlags) pruning() (p arpa.Pruning, _ error) {
	p.Entropy = f.entropy
	for _, field := range strings.Fields(strings.ReplaceAll(f.counts, ",", " ")) {
		n, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return p, usagef("--prune-counts takes a whole number for each order, such as 0,0,1, not %q", f.counts)
		}
		p.Counts = append(p.Counts, n)
	}
	if err := p.Check(); err != nil {
		return p, usagef("%v", err)
	}
	return p, nil
}

// readWords returns the words of a list, spelled as a model's tokens are.
func readWords(path string, rules text.Rules, most int64) (words []string, _ error) {
	sources, err := new(inputFlags).sources([]string{path})
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		file, err := source.Open()
		if err != nil {
			return nil, err
		}
		list, err := io.ReadAll(io.LimitReader(file, most+1))
		if file.Close(); err != nil {
			return nil, err
		}
		if most -= int64(len(list)); most < 0 {
			return nil, fmt.Errorf("%w for the words in %s; raise it with --memory, or list each word once", store.ErrMemory, path)
		}
		for word := range bytes.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(" \t\n\v\f\r", r) }) {
			words = append(words, rules.Normalize(string(word)))
		}
	}
	if len(words) == 0 {
		return nil, fmt.Errorf("%s holds no words; list those to keep, one a line", path)
	}
	return words, nil
}

func (ex *exporting) arpa(cmd *cobra.Command, storePath string) error {
	pruning, err := ex.prune.pruning()
	if err != nil {
		return err
	}
	db, err := ex.open(storePath, false)
	if err != nil {
		return err
	}
	model, err := ex.model.model(cmd.Context(), ex.app, db)
	if err != nil {
		return err
	}
	if path := ex.prune.vocabulary; path != "" {
		if pruning.Vocabulary, err = readWords(path, model.Vocabulary().Rules(), db.Options().Memory/32); err != nil {
			return err
		}
	}
	var ngrams []int64
	err = ex.deliver(storePath, func(w io.Writer) (err error) {
		ngrams, err = arpa.Export(cmd.Context(), w, model, pruning)
		return err
	})
	if err == nil && (pruning.Counts != nil || pruning.Entropy > 0 || pruning.Vocabulary != nil) {
		ex.status.notice("kept n-grams, by order: " + strings.Trim(fmt.Sprint(ngrams), "[]"))
	}
	return err
}

// compressed makes write compress what it writes, if a file's suffix says so.
func compressed(path string, write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) (err error) {
		var packer io.WriteCloser
		switch strings.ToLower(filepath.Ext(path)) {
		case ".gz":
			packer = gzip.NewWriter(w)
		case ".zst":
			packer, err = zstd.NewWriter(w, zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(1<<20))
		case ".xz":
			packer, err = xz.NewWriter(w)
		case ".bz2":
			return usagef("cannot write .bz2 files; name a .gz, .zst or .xz file, or pipe the output to bzip2")
		default:
			return write(w)
		}
		if err != nil {
			return err
		}
		err = write(packer)
		if closeErr := packer.Close(); err == nil {
			err = closeErr
		}
		return err
	}
}

// syncedEarly makes write send a large file to the disk as it grows. Otherwise the
// disk would idle until the final sync, and then take as long again.
func syncedEarly(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		file, ok := w.(*os.File)
		if !ok {
			return write(w)
		}
		done := make(chan struct{})
		var syncing errgroup.Group
		syncing.Go(func() (err error) {
			for err == nil {
				select {
				case <-done:
					return nil
				case <-time.After(200 * time.Millisecond):
					err = file.Sync()
				}
			}
			return err
		})
		err := write(w)
		close(done)
		return cmp.Or(err, syncing.Wait())
	}
}
