package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A ModelImport says where to put a finished model.
type ModelImport struct {
	Name string
	// Rules say how to cut the text that the model is asked about, by default
	// into Exact tokens. The model's own words keep their bytes.
	Rules text.Rules
	// Once does nothing if the model of that name came from the same content, so
	// that a job can be retried.
	Once bool
	// Replace lets the model take the place of another of that name.
	Replace bool
}

// A TableDecoder turns a file into a table: a vocabulary, and n-grams that each
// have a positive value. The store gives the values no meaning. It calls the
// methods once each, in this order.
type TableDecoder interface {
	// Header starts on the content.
	Header(content io.Reader) (TableHeader, error)
	// Words returns the vocabulary, and a positive weight for each word. The
	// heaviest get the numbers that take least space.
	Words(ctx context.Context) (*text.Lexicon, []uint64, error)
	// Rows adds the n-grams, with numbers[id] for each word, and returns the
	// artefact's Data. The last word may be Begin; see [trie.Opaque].
	Rows(ctx context.Context, numbers []trie.Word, add func(ngram []trie.Word, value int64) error) ([]byte, error)
}

// A TableHeader says what a table will hold.
type TableHeader struct {
	Kind  string // of the artefact
	Order int
	// Words is the size of the vocabulary, and Rows about the number of n-grams.
	Words, Rows int64
}

// ImportModel stores a file as an artefact with a table, and commits. It reports
// whether it did, and not skip the file. Package models/arpa is its usual caller.
func (db *DB) ImportModel(ctx context.Context, m ModelImport, source text.Source, d TableDecoder) (imported bool, err error) {
	if m.Rules.Tokens == "" && !m.Rules.Prose {
		m.Rules.Tokens = text.Exact
	}
	if m.Rules, err = m.Rules.Resolve(); err != nil {
		return false, err
	}
	file, err := source.Open()
	if err != nil {
		return false, err
	}
	defer file.Close()
	in := &tableInput{name: source.Name, decoder: d, ctx: ctx, content: file, hash: sha256.New()}
	if source.Size() < 0 { // slow input must hold up no other writer
		whole, err := db.Scratch()
		if err != nil {
			return false, err
		}
		defer whole.Close()
		if _, err := io.Copy(whole, in); err != nil {
			return false, err
		}
		in.hash.Reset()
		in.content, in.bytes = io.NewSectionReader(whole, 0, in.bytes), 0
	}
	err = db.Update(ctx, func(tx *Tx) error {
		return tx.statement(ctx, func() error { return tx.importModel(ctx, m, in) })
	})
	if err == errImported {
		db.opts.Notice(fmt.Sprintf("skipped %s, which is already model %q", source.Name, m.Name))
		return false, nil
	}
	return err == nil, err
}

// errImported undoes an import that Once has made needless.
var errImported = errors.New("already imported")

func (tx *Tx) importModel(ctx context.Context, m ModelImport, in *tableInput) error {
	old, err := tx.catalog.artefactAt(m.Name)
	if err != nil {
		return err
	}
	state := artefactState{Table: &corpusState{Rules: m.Rules}}
	taken := old.Kind != "" && !m.Replace
	if !taken {
		if state.Kind, err = tx.fill(ctx, state.Table, in); err != nil {
			return err
		}
	}
	if !taken || m.Once {
		if _, err := io.Copy(io.Discard, in); err != nil {
			return err
		}
		state.Hash = hex.EncodeToString(in.hash.Sum(nil))
	}
	switch {
	case m.Once && old.Hash == state.Hash && old.Table.Rules == m.Rules:
		return errImported
	case taken:
		return fmt.Errorf("there is already a model named %q; choose another name, or replace it with --force", m.Name)
	}
	if err := tx.replaceArtefact(ctx, m.Name, &old, &state, in.data); err != nil {
		return err
	}
	return tx.catalog.log(m.Name, Event{Action: "import", Source: in.name, Bytes: in.bytes, Hash: state.Hash})
}

// fill builds a table, and returns the kind of its artefact.
func (tx *Tx) fill(ctx context.Context, table *corpusState, in *tableInput) (string, error) {
	h, err := in.decoder.Header(in)
	if err != nil {
		return "", err
	}
	if err := tx.db.fitVocabulary(h.Words, 0, updateCost); err != nil {
		return "", fmt.Errorf("%s: %w", in.name, err)
	}
	table.Trie = trie.Trie{Order: h.Order, Kind: trie.Opaque}
	err = tx.apply(ctx, table, in, h.Rows*int64(h.Order+4), false)
	twice, ok := errors.AsType[*trie.DuplicateError](err)
	if !ok {
		return h.Kind, err
	}
	// The spellings can be read only after a step, which the rollback will undo.
	if err := tx.disk.Step(ctx, tx.catalog.Index); err != nil {
		return "", err
	}
	var words []string
	for i, id := range twice.NGram {
		if id != trie.Begin || i+1 < len(twice.NGram) {
			word, err := table.Vocabulary.Spelling(tx.disk, id)
			if err != nil {
				return "", err
			}
			words = append(words, word)
		}
	}
	return "", fmt.Errorf("%s: the %d-gram %q is listed twice; keep one of its rows", in.name, len(words), strings.Join(words, " "))
}

// A tableInput is a decoder as an input, and the content as it is read.
type tableInput struct {
	name    string
	decoder TableDecoder
	data    []byte

	ctx     context.Context
	content io.Reader
	hash    hash.Hash
	bytes   int64
}

func (in *tableInput) Read(p []byte) (int, error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := in.content.Read(p)
	in.hash.Write(p[:n])
	in.bytes += int64(n)
	return n, err
}

func (in *tableInput) vocabulary(ctx context.Context) (*text.Lexicon, []uint64, error) {
	return in.decoder.Words(ctx)
}

func (in *tableInput) feed(ctx context.Context, numbers []trie.Word, to *intake) (err error) {
	to.Distinct = true
	in.data, err = in.decoder.Rows(ctx, numbers, func(ngram []trie.Word, value int64) error {
		to.count(to.trie.Order + 4)
		return to.Add(ngram, value)
	})
	return err
}

// Table returns the table of an imported model. It is read as a corpus is, but
// holds the decoder's values in place of counts.
func (s *Snapshot) Table(name string) (*Corpus, error) {
	defer s.Hold().Release()
	type key string
	if c, ok := s.corpora.Load(key(name)); ok {
		return c.(*Corpus), s.Err()
	}
	var state artefactState
	if err := s.catalog.find("model", artefactPrefix, name, &state); err != nil {
		return nil, err
	}
	if state.Table == nil {
		return nil, fmt.Errorf("model %q was not imported, and has no table", name)
	}
	shared, _ := s.corpora.LoadOrStore(key(name), &Corpus{snapshot: s, name: name, state: *state.Table})
	return shared.(*Corpus), nil
}
