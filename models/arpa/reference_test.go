package arpa_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/models/internal/trial"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func near(a, b, share float64) bool { return math.Abs(a-b) <= share*max(a, b)+1e-14 }

// plain is an ARPA model as the format defines it.
type plain struct {
	order           int
	probs, backoffs map[string]float32
}

func newPlain(order int) *plain { return &plain{order, map[string]float32{}, map[string]float32{}} }

func join(history []string, word string) string {
	return strings.Join(append(slices.Clip(history), word), " ")
}

func power(log float32) float64 {
	if log == -99 {
		return 0
	}
	return math.Pow(10, float64(log))
}

func (p *plain) prob(history []string, word string) (prob float64, order int) {
	history = history[max(0, len(history)+1-p.order):]
	if log, ok := p.probs[join(history, word)]; ok {
		return power(log), len(history) + 1
	}
	if len(history) == 0 {
		return 1e-100, 1
	}
	prob, order = p.prob(history[1:], word)
	return prob * power(p.backoffs[strings.Join(history, " ")]), order
}

func (p *plain) ngrams() []string { return slices.Sorted(maps.Keys(p.probs)) }

// words are those that can be predicted.
func (p *plain) words() []string {
	return slices.DeleteFunc(p.ngrams(), func(g string) bool { return g == "<s>" || strings.Contains(g, " ") })
}

// contexts are those that can differ: each n-gram below the top, and none.
func (p *plain) contexts() [][]string {
	contexts := [][]string{nil}
	for _, g := range p.ngrams() {
		if words := strings.Fields(g); len(words) < p.order {
			contexts = append(contexts, words)
		}
	}
	return contexts
}

// file writes the rows in a random order.
func (p *plain) file(r *rand.Rand) string {
	sections := make([][]string, p.order)
	for _, g := range p.ngrams() {
		row := fmt.Sprintf("%v\t%s", p.probs[g], g)
		if weight, ok := p.backoffs[g]; ok {
			row += fmt.Sprintf("\t%v", weight)
		}
		n := strings.Count(g, " ")
		sections[n] = append(sections[n], row+"\n")
	}
	head, body := "\\data\\\n", ""
	for i, rows := range sections {
		r.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
		head += fmt.Sprintf("ngram %d=%d\n", i+1, len(rows))
		body += fmt.Sprintf("\n\\%d-grams:\n%s", i+1, strings.Join(rows, ""))
	}
	return head + body + "\n\\end\\\n"
}

// readLeniently trusts the file to be whole.
func readLeniently(file string) *plain {
	p := newPlain(0)
	for line := range strings.Lines(strings.ReplaceAll(file[strings.Index("\n"+file, "\n\\data\\\n"):], "<UNK>", "<unk>")) {
		fields := strings.Fields(line)
		if strings.HasSuffix(line, "-grams:\n") {
			p.order++
		} else if len(fields) > p.order && p.order > 0 {
			g := strings.Join(fields[1:][:p.order], " ")
			p.probs[g] = float32(must(strconv.ParseFloat(fields[0], 32)))
			p.backoffs[g] = float32(must(strconv.ParseFloat(append(fields, "0")[1+p.order], 32)))
		}
	}
	return p
}

// readStrictly accepts only what the fussiest readers do.
func readStrictly(t testing.TB, file string) *plain {
	t.Helper()
	parts := strings.Split(file, "\n\n")
	p, header := newPlain(len(parts)-2), `\data\`
	rank := map[string]int{}
	for i, section := range parts[1 : len(parts)-1] {
		rows := strings.Split(section, "\n")
		if header += fmt.Sprintf("\nngram %d=%d", i+1, len(rows)-1); rows[0] != fmt.Sprintf(`\%d-grams:`, i+1) {
			t.Fatalf("section %d is headed %q", i+1, rows[0])
		}
		var previous []int
		for _, row := range rows[1:] {
			fields := strings.Split(row, "\t")
			words := strings.Split(fields[1], " ")
			log := float32(must(strconv.ParseFloat(fields[0], 32)))
			if _, twice := p.probs[fields[1]]; twice || len(words) != i+1 || !(log <= 0) || len(fields) != 2+min(1, p.order-1-i) {
				t.Fatalf("bad row %q", row)
			}
			if p.probs[fields[1]] = log; len(fields) == 3 {
				weight := must(strconv.ParseFloat(fields[2], 32))
				if p.backoffs[fields[1]] = float32(weight); !(math.Abs(weight) < 1000) {
					t.Fatalf("bad backoff in %q", row)
				}
			}
			if i == 0 {
				rank[words[0]] = len(rank)
				continue
			}
			for _, part := range [][]string{words[:i], words[1:]} {
				if _, ok := p.probs[strings.Join(part, " ")]; !ok {
					t.Fatalf("%q is listed, but not %q", words, part)
				}
			}
			var key []int
			for _, word := range slices.Backward(words[:i]) {
				key = append(key, rank[word])
			}
			if key = append(key, rank[words[i]]); slices.Compare(previous, key) >= 0 {
				t.Fatalf("%q is out of order", row)
			}
			previous = key
		}
	}
	_, end := p.probs["</s>"]
	_, unknown := p.probs["<unk>"]
	if parts[0] != header || parts[len(parts)-1] != "\\end\\\n" || p.order < 2 || p.probs["<s>"] != -99 || !end || !unknown {
		t.Fatalf("the header, the end or a marker is wrong in:\n%.300s", file)
	}
	return p
}

// A world is a store to try things in.
type world struct {
	*rand.Rand
	t  testing.TB
	db *store.DB
}

func newWorld(t testing.TB, seed int) *world {
	db := trial.Open(t, store.Options{Memory: store.MinMemory, Threads: 1 + seed%3})
	return &world{rand.New(rand.NewPCG(uint64(seed), 7)), t, db}
}

func (w *world) snapshot() *store.Snapshot { return trial.Snapshot(w.t, w.db) }

func (w *world) build(spec models.Spec) *models.Model { return must(models.Build(w.snapshot(), spec)) }

func (w *world) add(corpus string, order int, lines ...string) {
	must(w.db.Add(ctx, store.Update{Corpus: corpus, Settings: store.Settings{Order: order}}, text.String(strings.Join(lines, "\n"))))
}

func source(file string) text.Source { return text.Stream("m.arpa", strings.NewReader(file)) }

func (w *world) load(name, file string) *models.Model {
	must(arpa.Import(ctx, w.db, store.ModelImport{Name: name, Replace: true}, source(file)))
	return w.build(models.Named(name))
}

func export(m *models.Model, p arpa.Pruning) string {
	var file bytes.Buffer
	must(arpa.Export(ctx, &file, m, p))
	return file.String()
}

// sentence has more of the earlier words.
func (w *world) sentence(n int, words []string) (tokens []string) {
	for range n {
		tokens = append(tokens, words[w.IntN(1+w.IntN(len(words)))])
	}
	return tokens
}

func (w *world) text(n int, words string) (lines []string) {
	for range n {
		lines = append(lines, strings.Join(w.sentence(1+w.IntN(7), strings.Fields(words)), " "))
	}
	return lines
}

func prob(m *models.Model, history []string, word string) float64 {
	return must(m.Prob(ctx, word, strings.Join(history, " "))).Prob
}
