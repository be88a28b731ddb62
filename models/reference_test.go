package models_test

import (
	"maps"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/models"
)

// This file is each model written straight from its formula, over strings and maps.

const bos, eos, unk = "<s>", "</s>", "<unk>"

// A table gives, for each context, a count for each word that followed it.
type table map[string]map[string]float64

func (t table) add(ngram []string) {
	context := strings.Join(ngram[:len(ngram)-1], " ")
	if t[context] == nil {
		t[context] = map[string]float64{}
	}
	t[context][ngram[len(ngram)-1]]++
}

func (t table) after(context []string) (followers map[string]float64, total float64) {
	followers = t[strings.Join(context, " ")]
	for _, c := range followers {
		total += c
	}
	return followers, total
}

// spectrum counts the n-grams of an order by their counts.
func (t table) spectrum(order int) map[float64]float64 {
	n := map[float64]float64{}
	for context, followers := range t {
		if len(strings.Fields(context)) == order-1 {
			for _, c := range followers {
				n[c]++
			}
		}
	}
	return n
}

// count returns raw counts, and those that Kneser-Ney uses at the given order.
func count(lines []string, order int) (raw, adjusted table) {
	raw, adjusted = table{}, table{}
	for _, line := range lines {
		words := strings.Fields(bos + " " + line + " " + eos)
		for end := 2; end <= len(words); end++ {
			for n := 1; n <= min(order, end); n++ {
				ngram := words[end-n : end]
				if raw.add(ngram); n == order || ngram[0] == bos {
					adjusted.add(ngram)
				}
				if followers, _ := raw.after(ngram[:n-1]); n > 1 && followers[ngram[n-1]] == 1 {
					adjusted.add(ngram[1:])
				}
			}
		}
	}
	return raw, adjusted
}

// A reference is a model. Its prob is asked only about words in its vocabulary, or <s>.
type reference struct {
	vocabulary []string
	prob       func(history []string, word string) float64
}

// of is prob for any words.
func (r reference) of(history []string, word string) float64 {
	words := append(slices.Clone(history), word)
	for i, w := range words {
		if w != bos && !slices.Contains(r.vocabulary, w) {
			words[i] = unk
		}
	}
	return r.prob(words[:len(history)], words[len(history)])
}

func (w *world) reference(spec models.Spec) reference {
	if spec.Kind == "mix" {
		return w.mixture(spec)
	}
	order := int(option(spec, "order", float64(w.order)))
	raw, adjusted := count(w.lines[spec.Corpus], order)
	words := maps.Clone(raw[""])
	words[unk] = 0
	r := reference{vocabulary: slices.Sorted(maps.Keys(words))}
	prob := smoothed(spec, raw, adjusted, order, r.vocabulary)
	r.prob = func(history []string, word string) float64 {
		history = history[max(0, len(history)+1-order):]
		for len(history) > 0 && slices.Contains(history[1:], bos) {
			history = history[1:]
		}
		return prob(history, word)
	}
	return r
}

func option(spec models.Spec, name string, fallback float64) float64 {
	if v, ok := spec.Options[name].(float64); ok {
		return v
	}
	return fallback
}

func smoothed(spec models.Spec, raw, adjusted table, order int, vocabulary []string) (prob func([]string, string) float64) {
	size := float64(len(vocabulary))
	var discounts [][4]float64
	for n := 1; n <= order; n++ {
		discounts = append(discounts, kneserNeyDiscounts(adjusted.spectrum(n)))
	}
	return func(context []string, word string) float64 {
		lower := 1 / size
		if len(context) > 0 {
			lower = prob(context[1:], word)
		}
		followers, total := adjusted.after(context)
		if total == 0 {
			return lower
		}
		d, freed := discounts[len(context)], 0.0
		for _, c := range followers {
			freed += d[int(min(c, 3))]
		}
		return (followers[word] - d[int(min(followers[word], 3))] + freed*lower) / total
	}
}

func kneserNeyDiscounts(n map[float64]float64) [4]float64 {
	y := n[1] / (n[1] + 2*n[2])
	d := [4]float64{0, 1 - 2*y*n[2]/n[1], 2 - 3*y*n[3]/n[2], 3 - 4*y*n[4]/n[3]}
	if n[1]*n[2]*n[3] == 0 || min(d[1], d[2], d[3]) < 1e-9 {
		return [4]float64{0, 0.5, 1, 1.5}
	}
	return d
}

func (w *world) mixture(spec models.Spec) (r reference) {
	var parts []reference
	for _, s := range spec.Parts {
		parts = append(parts, w.reference(s))
		r.vocabulary = append(r.vocabulary, parts[len(parts)-1].vocabulary...)
	}
	slices.Sort(r.vocabulary)
	r.vocabulary = slices.Compact(r.vocabulary)
	part := func(i int, history []string, word string) float64 {
		p := parts[i].of(history, word)
		if word == unk || !slices.Contains(parts[i].vocabulary, word) {
			p /= float64(1 + len(r.vocabulary) - len(parts[i].vocabulary))
		}
		return p
	}
	r.prob = func(history []string, word string) (p float64) {
		for i, weight := range spec.Weights {
			p += weight * part(i, history, word)
		}
		return p
	}
	return r
}
