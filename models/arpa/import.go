package arpa

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// Import stores an ARPA file as a model, and returns how many n-grams of each
// order it lists: nil, if into.Once skipped it. A fault in the file changes
// nothing, and is a [text.LineError] unless it is an n-gram listed twice.
func Import(ctx context.Context, db *store.DB, into store.ModelImport, file text.Source) (ngrams []int64, _ error) {
	d := &decoder{lines: lines{name: file.Name}, threads: db.Options().Threads}
	if imported, err := db.ImportModel(ctx, into, file, d); !imported {
		return nil, err
	}
	return d.declared, nil
}

// absent is the log10 probability of <unk> or </s> in a file that lacks it.
const absent = -100

// A decoder reads the sections of a file, as a store.TableDecoder.
type decoder struct {
	lines
	threads  int
	declared []int64 // the rows of each order
	section  int     // the order being read; past the top after \end\

	words    *text.Lexicon
	unknown  trie.Word // the word that stands for <unk>
	unigrams []unigram // by word
}

type unigram struct {
	logs
	listed bool
}

func (d *decoder) top() int { return len(d.declared) }

// cut turns the end of the content into a fault.
func (d *decoder) cut(err error) error {
	if err == io.EOF {
		return d.errorf(d.taken+min(1, len(d.partial)), `the file ends before \end\, so it was cut short; copy or write it again`)
	}
	return err
}

func (d *decoder) Header(content io.Reader) (h store.TableHeader, err error) {
	d.content = content
	if err := d.skipPreamble(); err != nil {
		return h, err
	}
	for {
		line, err := d.next()
		if err != nil {
			return h, d.cut(err)
		}
		if line[0] == '\\' && d.top() > 0 {
			return store.TableHeader{Kind: backoff.Kind, Order: d.top(), Words: d.declared[0], Rows: h.Rows + d.rowsBelowTop()}, d.enter(line)
		}
		total, ok := strings.CutPrefix(strings.Join(strings.Fields(string(line)), ""), fmt.Sprintf("ngram%d=", d.top()+1))
		n, err := strconv.ParseUint(total, 10, 44)
		switch {
		case !ok || err != nil:
			return h, d.errorf(d.taken, `expected "ngram %d=" and the number of rows, not %.40q`, d.top()+1, line)
		case d.top() == trie.MaxOrder:
			return h, d.errorf(d.taken, "the order is above %d, which is the limit", trie.MaxOrder)
		}
		d.declared, h.Rows = append(d.declared, int64(n)), h.Rows+int64(n)
	}
}

// rowsBelowTop is how many backoffs there can be, each of which is a record too.
func (d *decoder) rowsBelowTop() (n int64) {
	for _, rows := range d.declared[:d.top()-1] {
		n += rows
	}
	return n
}

func (d *decoder) skipPreamble() error {
	for {
		line, err := d.next()
		switch {
		case err == io.EOF:
			return d.errorf(d.taken, `no line says \data\, so this is not an ARPA file`)
		case err != nil || string(line) == `\data\`:
			return err
		}
		switch first := string(line[:bytes.IndexAny(append(slices.Clip(line), ' '), " \t")]); {
		case first == "iARPA" || first == "qARPA" || first == "blmt" || first == "Qblmt":
			return d.errorf(d.taken, "this is IRSTLM's %s format, not ARPA; export an unquantised model with compile-lm --text=yes", first)
		case bytes.HasPrefix(line, []byte("mmap lm ")):
			return d.errorf(d.taken, "this is one of KenLM's binary files; import the ARPA file that it was built from")
		}
	}
}

// enter takes a section's heading. Empty orders need none.
func (d *decoder) enter(line []byte) error {
	heading := strings.Join(strings.Fields(string(line)), "")
	for {
		want := `\end\`
		if d.section++; d.section <= d.top() {
			want = fmt.Sprintf(`\%d-grams:`, d.section)
		}
		if heading == want {
			return nil
		}
		if d.section > d.top() || d.declared[d.section-1] > 0 {
			return d.errorf(d.taken, "expected %s, as the header has it, not %.40q", want, line)
		}
	}
}

// readSection parses the rows of one order on all threads, and enters the next.
func (d *decoder) readSection(ctx context.Context, parse func(*piece), use func(*piece) error) error {
	order, rows := d.section, int64(0)
	err := inOrder(ctx, d.threads, func(p *piece) error {
		p.line = d.taken
		text, err := d.rows()
		if err == nil && len(text) == 0 {
			return io.EOF
		}
		p.reset(text, order)
		return d.cut(err)
	}, parse, func(p *piece) error {
		if p.err == nil {
			if err := use(p); err != nil {
				return err
			}
		}
		if rows += int64(len(p.logs)); p.err != nil {
			return d.errorf(p.line, "%w", p.err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	line, err := d.next()
	if err != nil {
		return d.cut(err)
	}
	if want := d.declared[order-1]; rows != want {
		return d.errorf(d.taken, "the %d-grams end after %d rows, but the header says %d; if none is missing, correct the header", order, rows, want)
	}
	return d.enter(line)
}

func (d *decoder) Words(ctx context.Context) (*text.Lexicon, []uint64, error) {
	d.words, d.unigrams, d.unknown = text.NewLexicon(), make([]unigram, trie.FirstWord), trie.Unknown
	if d.declared[0] == 0 {
		return nil, nil, d.errorf(d.taken, "the header says that there are no 1-grams, so the model has no words")
	}
	err := d.readSection(ctx, func(*piece) {}, func(p *piece) error {
		for p.next() {
			p.err = d.define(p.fields[1], p.logs[len(p.logs)-1])
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	weights := make([]uint64, d.words.Len())
	for id, u := range d.unigrams {
		weights[id] = 1 + uint64(backoff.Power(u.prob)*math.MaxUint32)
	}
	if capital := d.words.Find([]byte("<UNK>")); capital != trie.None && !d.unigrams[trie.Unknown].listed {
		d.unknown, weights[capital] = capital, 0
	}
	for _, id := range []trie.Word{trie.End, d.unknown} {
		if !d.unigrams[id].listed {
			d.unigrams[id] = unigram{logs{prob: absent}, true}
		}
	}
	return d.words, weights, nil
}

func (d *decoder) define(word []byte, l logs) error {
	switch {
	case len(word) > longestToken:
		return fmt.Errorf("the word %.40q... is over %d KiB long", word, longestToken>>10)
	case !utf8.Valid(word):
		return fmt.Errorf("the word %.40q is not UTF-8; name the file's encoding with --encoding", word)
	case int64(len(d.unigrams)) > d.declared[0]+int64(trie.FirstWord):
		return fmt.Errorf("there are more 1-grams than the %d that the header says; correct the header", d.declared[0])
	}
	id := d.words.Intern(word)
	if int(id) == len(d.unigrams) {
		d.unigrams = append(d.unigrams, unigram{})
	}
	if d.unigrams[id].listed {
		return fmt.Errorf("the 1-gram %.40q is listed twice; keep one of its rows", word)
	}
	d.unigrams[id] = unigram{l, true}
	return nil
}

func (d *decoder) Rows(ctx context.Context, numbers []trie.Word, add func([]trie.Word, int64) error) ([]byte, error) {
	numbers[d.unknown] = trie.Unknown
	dictionary, hasUnknown := backoff.NewDictionary(), false
	var context [trie.MaxOrder]trie.Word
	put := func(ngram []trie.Word, l logs) (err error) {
		order := len(ngram)
		if slices.Contains(ngram[1:], trie.Begin) {
			return nil // no context reaches back past <s>
		}
		if ngram[order-1] != trie.Begin { // which is never predicted
			err = add(ngram, backoff.Code(l.prob))
		}
		if err == nil && l.backoff != 0 && order < d.top() {
			context[copy(context[:], ngram)] = trie.Begin
			err = add(context[:order+1], dictionary.Code(l.backoff, order, d.top()))
		}
		return err
	}
	for id, u := range d.unigrams {
		if u.listed {
			if err := put(numbers[id:][:1], u.logs); err != nil {
				return nil, err
			}
		}
	}
	index := newIndex(d.words, numbers)
	for d.words, d.unigrams = nil, nil; d.section <= d.top(); {
		err := d.readSection(ctx, func(p *piece) { p.parse(index) }, func(p *piece) error {
			hasUnknown = hasUnknown || slices.Contains(p.words, trie.Unknown)
			for i, l := range p.logs {
				if err := put(p.words[i*p.order:][:p.order], l); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return dictionary.Header(hasUnknown), nil
}
