package family

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// Words is a Vocabulary in memory, numbered in order of arrival. It is safe for
// concurrent use once nothing more is added.
type Words struct {
	rules   text.Rules
	lexicon *text.Lexicon
	unknown bool

	mu     sync.Mutex
	sorted []trie.Word
}

// NewWords returns a vocabulary of only the markers.
func NewWords(rules text.Rules) *Words { return &Words{rules: rules, lexicon: text.NewLexicon()} }

// Add returns the number of a word, giving it the next one if it is new.
// Adding <unk> makes HasUnknown true.
func (w *Words) Add(word []byte) trie.Word {
	id := w.lexicon.Intern(word)
	w.unknown = w.unknown || id == trie.Unknown
	return id
}

// Find returns the number of a word, or Unknown.
func (w *Words) Find(word []byte) trie.Word {
	if id := w.lexicon.Find(word); id != trie.None {
		return id
	}
	return trie.Unknown
}

// Spelling returns a word below Limit.
func (w *Words) Spelling(id trie.Word) string { return string(w.lexicon.Word(id)) }

// These make it a Vocabulary.

func (w *Words) Rules() text.Rules                  { return w.rules }
func (w *Words) Size() int                          { return w.lexicon.Len() - int(trie.End) }
func (w *Words) Limit() trie.Word                   { return trie.Word(w.lexicon.Len()) }
func (w *Words) HasUnknown() (bool, error)          { return w.unknown, nil }
func (w *Words) ID(token string) (trie.Word, error) { return w.lexicon.Find([]byte(token)), nil }

func (w *Words) Word(id trie.Word) (string, error) {
	if id >= w.Limit() {
		return "", nil
	}
	return w.Spelling(id), nil
}

func (w *Words) EachWord(prefix string, visit func(word []byte, id trie.Word) bool) error {
	sorted, start := w.Sorted(), []byte(prefix)
	first, _ := slices.BinarySearchFunc(sorted, start, func(id trie.Word, p []byte) int { return bytes.Compare(w.lexicon.Word(id), p) })
	for _, id := range sorted[first:] {
		if word := w.lexicon.Word(id); !bytes.HasPrefix(word, start) || !visit(word, id) {
			break
		}
	}
	return nil
}

// Sorted returns the words without the markers, in byte order. It is read-only.
func (w *Words) Sorted() []trie.Word {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.sorted) != int(w.Limit()-trie.FirstWord) {
		w.sorted = nil
		for id := trie.FirstWord; id < w.Limit(); id++ {
			w.sorted = append(w.sorted, id)
		}
		slices.SortFunc(w.sorted, func(a, b trie.Word) int { return bytes.Compare(w.lexicon.Word(a), w.lexicon.Word(b)) })
	}
	return w.sorted
}

// Rules writes the rules of a tokeniser.
func (e *Encoder) Rules(r text.Rules) {
	e.Text(string(r.Tokens))
	e.Bool(r.Lowercase)
	e.Bool(r.Prose)
}

// Rules reads the rules of a tokeniser.
func (d *Decoder) Rules() text.Rules {
	rules, err := text.Rules{Tokens: text.Tokenizer(d.Text()), Lowercase: d.Bool(), Prose: d.Bool()}.Resolve()
	d.Require(err == nil)
	return rules
}

// Words writes a vocabulary with its numbers and rules.
func (e *Encoder) Words(w *Words) {
	e.Rules(w.rules)
	e.Bool(w.unknown)
	e.Int(int(w.Limit() - trie.FirstWord))
	for id := trie.FirstWord; id < w.Limit(); id++ {
		e.Text(w.Spelling(id))
	}
}

// Words reads a vocabulary.
func (d *Decoder) Words() *Words {
	w := NewWords(d.Rules())
	w.unknown = d.Bool()
	for n := d.Len(); n > 0 && !d.failed; n-- {
		next := w.Limit()
		d.Require(w.lexicon.Intern(d.take(d.Len(), 1)) == next)
	}
	return w
}

// A Sentence is one of a job's text.
type Sentence struct {
	Words  []trie.Word // without Begin, and with End; valid only during the call
	Weight int64       // how often it occurs
}

// Read visits the sentences of the job's Sources, adding their words to a
// vocabulary, and keeps the job's totals. It gives an error of visit the
// sentence's file and, unless the text is prose, its line.
func (j *Job) Read(ctx context.Context, words *Words, visit func(Sentence) error) error {
	return j.read(ctx, j.Sources, words, words.Add, func(s Sentence) error {
		j.Sentences, j.Tokens = j.Sentences+s.Weight, j.Tokens+s.Weight*int64(len(s.Words))
		return visit(s)
	})
}

// ReadHeldOut is Read for HeldOut. Words that the vocabulary lacks are Unknown.
func (j *Job) ReadHeldOut(ctx context.Context, words *Words, visit func(Sentence) error) error {
	return j.read(ctx, j.HeldOut, words, words.Find, visit)
}

// Afford is an error if a training needs more bytes than the job may hold.
func (j *Job) Afford(bytes int64) error {
	if bytes > j.Memory {
		return fmt.Errorf("%w: training this %s needs at least %d MB", store.ErrMemory, j.Kind, bytes>>20+1)
	}
	return nil
}

func (j *Job) read(ctx context.Context, sources []text.Source, words *Words, number func([]byte) trie.Word, visit func(Sentence) error) error {
	var sentence, numbers []trie.Word
	how := text.Options{Threads: j.Threads, Memory: j.Memory / 8, Records: !words.rules.Prose}
	summaries, err := text.Read(ctx, words.rules, sources, how, func(b *text.Block) error {
		j.Progress("reading", -1)
		numbers = append(numbers[:0], make([]trie.Word, b.Words.Len())...)
		records := b.Records
		for i, local := range b.Tokens {
			if local == trie.Begin {
				continue
			}
			if numbers[local] == trie.None {
				numbers[local] = number(b.Words.Word(local))
			}
			if sentence = append(sentence, numbers[local]); local != trie.End {
				continue
			}
			for len(records) > 0 && records[0].End <= i {
				records = records[1:]
			}
			record := text.Record{Weight: 1}
			if len(records) > 0 {
				record = records[0]
			}
			if err := visit(Sentence{sentence, record.Weight}); err != nil && record.Line > 0 {
				return &text.LineError{Name: sources[b.Source].Name, Line: record.Line, Err: err}
			} else if err != nil {
				return fmt.Errorf("%s: %w", sources[b.Source].Name, err)
			}
			sentence = sentence[:0]
		}
		return j.Afford(words.lexicon.Bytes() + 4*int64(len(sentence)))
	})
	for i, s := range summaries {
		if s.SkippedLines > 0 {
			j.Notice(fmt.Sprintf("bad lines skipped in %s: %d", sources[i].Name, s.SkippedLines))
		}
	}
	return err
}
