package block

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// write encodes n-grams, given as words with spaces between, as part 0 of 1.
func write(t testing.TB, counts map[string]int64, order, partitions int, memory int64) []byte {
	lexicon := text.NewLexicon()
	for ngram := range counts {
		for word := range strings.FieldsSeq(ngram) {
			lexicon.Intern([]byte(word))
		}
	}
	var out bytes.Buffer
	job := Job{Name: "j", Order: order, Rules: text.Rules{Tokens: text.Spaces}, Parts: 1, Partitions: partitions}
	w, numbers := NewWriter(&out, job, 0, lexicon, memory)
	key := func(ngram string) []trie.Word {
		words, key := strings.Fields(ngram), make([]trie.Word, order)
		slices.Reverse(words)
		for i, word := range words {
			key[(i+order-1)%order] = numbers[lexicon.Find([]byte(word))]
		}
		return key
	}
	for _, ngram := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return slices.Compare(key(a), key(b)) }) {
		if err := w.Add(key(ngram), counts[ngram]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(Totals{}, nil); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// read visits every n-gram of a stream.
func read(stream []byte, visit func(h Header, ngram string, count int64)) error {
	var b Block
	for r := bytes.NewReader(stream); ; {
		if err := b.Read(r); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		words, numbers := []string{"", text.BeginMarker, text.EndMarker, text.UnknownMarker}, []trie.Word{0, 1, 2, 3}
		for _, word := range b.words {
			words, numbers = append(words, string(word)), append(numbers, trie.Word(len(numbers)))
		}
		err := Records(b.Records, b.Order, numbers, func(ngram []trie.Word, count int64) error {
			var spelled []string
			for _, id := range ngram {
				spelled = append(spelled, words[id])
			}
			visit(b.Header, strings.Join(spelled, " "), count)
			return nil
		})
		if err != nil {
			return err
		}
	}
}

var small = map[string]int64{"<s> cat": 2, "<s> cat cats": 300, "cat cats </s>": 1}

func TestLayout(t *testing.T) {
	header := `{"name":"j","order":3,"rules":{"tokens":"spaces"},"parts":1,"partitions":1,"part":0,"index":0,` +
		`"totals":{"bytes":0,"sentences":0,"tokens":0,"digest":""}}`
	want := "GRB1\x00\x00\x00\x00\x00\x00\x00\xb5" + "\x98\x01" + header +
		"\x02" + "\x00\x03cat" + "\x03\x01s" +
		"\x02\x01\x00\x04" + "\x00\x03\x01\x05\xac\x02" + "\x01\x01\x04\x02"
	if got := write(t, small, 3, 1, 1<<20); string(got[:len(got)-4]) != want {
		t.Errorf("got  %q\nwant %q and a checksum", got, want)
	}
}

// Blocks from different machines and releases must agree on where an n-gram goes.
func TestPartitionsAreStable(t *testing.T) {
	got := map[string]int64{}
	err := read(write(t, small, 3, 1000, 1<<20), func(h Header, ngram string, _ int64) { got[ngram] = int64(h.Partition) })
	if want := map[string]int64{"<s> cat": 201, "<s> cat cats": 735, "cat cats </s>": 509}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestCommonWordsSpreadEvenly(t *testing.T) {
	for _, form := range []string{"w%d the the", "the w%d the", "the the w%d"} {
		counts, shares := map[string]int64{}, make([]int, 8)
		for i := range 8000 {
			counts[fmt.Sprintf(form, i)] = 1
		}
		err := read(write(t, counts, 3, len(shares), 1<<20), func(h Header, _ string, _ int64) { shares[h.Partition]++ })
		if err != nil || slices.Min(shares) < 880 || slices.Max(shares) > 1120 {
			t.Errorf("%s: shares %v, %v", form, shares, err)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for order := 1; order <= trie.MaxOrder; order++ {
		rng := rand.New(rand.NewPCG(1, uint64(order)))
		want, got := map[string]int64{}, map[string]int64{}
		for range 500 {
			words := []string{text.BeginMarker}
			for range 1 + rng.IntN(2*order) {
				words = append(words, fmt.Sprint(strings.Repeat("é", rng.IntN(6)), rng.IntN(1<<rng.IntN(9))))
			}
			want[strings.Join(words[max(0, len(words)-order):], " ")] = 1 + rng.Int64N(1<<rng.IntN(63))
		}
		err := read(write(t, want, order, 1+rng.IntN(5), 1<<rng.IntN(16)), func(_ Header, ngram string, count int64) { got[ngram] += count })
		if err != nil || !maps.Equal(got, want) {
			t.Fatalf("order %d: %d n-grams came back as %d, %v", order, len(want), len(got), err)
		}
	}
}

func TestEveryCutAndFlippedBitIsFound(t *testing.T) {
	stream, ignore := write(t, small, 3, 1, 1<<20), func(Header, string, int64) {}
	for at := range stream {
		if err := read(stream[:at], ignore); at > 0 && !errors.Is(err, ErrCut) {
			t.Errorf("cut at %d: %v", at, err)
		}
		for bit := range 8 {
			flipped := slices.Clone(stream)
			if flipped[at] ^= 1 << bit; read(flipped, ignore) == nil {
				t.Errorf("bit %d of byte %d went unnoticed", bit, at)
			}
		}
	}
}

// FuzzRead also seals what it is given, to get past the checksum. Whatever is then
// accepted must be n-grams that text could have.
func FuzzRead(f *testing.F) {
	f.Add(write(f, small, 3, 1, 1<<20))
	f.Add(write(f, map[string]int64{"<unk>": 1 << 40, "</s>": 1, "a": 1}, 1, 1, 1<<20))
	f.Fuzz(func(t *testing.T, stream []byte) {
		check := func(h Header, ngram string, count int64) {
			words := strings.Split(ngram, " ")
			if count < 1 || len(words) < h.Order && (len(words) < 2 || words[0] != text.BeginMarker) {
				t.Fatalf("accepted %q, %d times, at order %d", ngram, count, h.Order)
			}
		}
		_ = read(stream, check)
		if len(stream) < prefixSize+4 {
			return
		}
		sealed, err := seal(slices.Clone(stream[:len(stream)-4]))
		if err != nil || int(binary.BigEndian.Uint32(sealed[8:])) != len(stream)-prefixSize {
			t.Fatalf("sealed %d bytes as %d, %v", len(stream), len(sealed), err)
		}
		if err := read(sealed, check); errors.Is(err, ErrCut) {
			t.Fatal("a whole block was taken for a cut one")
		}
	})
}
