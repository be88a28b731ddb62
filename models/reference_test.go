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
	if spec.Kind == "cache" {
		r.prob = func(history []string, word string) float64 {
			recent := slices.DeleteFunc(slices.Clone(history), func(w string) bool { return w == bos })
			recent = recent[max(0, len(recent)-int(option(spec, "size", 200))):]
			if n := float64(len(recent)); n > 0 {
				return 1 - float64(len(slices.DeleteFunc(recent, func(w string) bool { return w == word })))/n
			}
			return 1 / float64(len(r.vocabulary))
		}
		return r
	}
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
	size, counts := float64(len(vocabulary)), raw
	if spec.Kind == "kn" {
		counts = adjusted
	}
	var spectra []map[float64]float64
	for n := 1; n <= order; n++ {
		spectra = append(spectra, counts.spectrum(n))
	}
	if spec.Kind == "katz" {
		return katz(raw, spectra, vocabulary)
	}
	return func(context []string, word string) float64 {
		lower := 1 / size
		if len(context) > 0 {
			lower = prob(context[1:], word)
		}
		followers, total := counts.after(context)
		c, distinct, n := followers[word], float64(len(followers)), spectra[len(context)]
		switch kind, k, alpha := spec.Kind, option(spec, "k", 1), option(spec, "alpha", 0.4); {
		case kind == "uniform":
			return 1 / size
		case kind == "addk":
			return (c + k) / (total + k*size)
		case kind == "stupid" && c > 0, kind == "mle" && total > 0:
			return c / total
		case kind == "stupid" && len(context) == 0:
			return alpha / total
		case kind == "stupid":
			return alpha * lower
		case total == 0:
			return lower
		case kind == "wb":
			return (c + distinct*lower) / (total + distinct)
		case kind == "jm":
			lambda := option(spec, "lambda", 0.5)
			if list, ok := spec.Options["lambda"].([]any); ok {
				lambda = list[len(context)].(float64)
			}
			return lambda*c/total + (1-lambda)*lower
		case kind == "absolute":
			d := 0.5
			if n[1]*n[2] > 0 {
				d = n[1] / (n[1] + 2*n[2])
			}
			d = option(spec, "discount", d)
			return (max(0, c-d) + d*distinct*lower) / total
		}
		d, freed := kneserNeyDiscounts(n), 0.0
		for _, c := range followers {
			freed += d[int(min(c, 3))]
		}
		return (c - d[int(min(c, 3))] + freed*lower) / total
	}
}

func katz(raw table, spectra []map[float64]float64, vocabulary []string) func([]string, string) float64 {
	discounted := func(depth int, c float64) float64 {
		n := spectra[depth]
		common := 8 * n[8] / n[1]
		switch d := ((c+1)*n[c+1]/(c*n[c]) - common) / (1 - common); {
		case c == 0, c == 1 && depth >= 2:
			return 0
		case depth > 0 && c <= 7 && common < 1 && d > 1e-9 && d < 1:
			return d * c
		}
		return c
	}
	return func(context []string, word string) float64 {
		lower := map[string]float64{unk: 1}
		for depth := range len(context) + 1 {
			followers, total := raw.after(context[len(context)-depth:])
			var kept, elsewhere float64
			for _, w := range vocabulary {
				if kept += discounted(depth, followers[w]); discounted(depth, followers[w]) == 0 {
					elsewhere += lower[w]
				}
			}
			if elsewhere == 0 {
				total = kept
			} else if kept == total {
				total++
			}
			for _, w := range vocabulary {
				if c := discounted(depth, followers[w]); c > 0 {
					lower[w] = c / total
				} else {
					lower[w] *= (1 - kept/total) / elsewhere
				}
			}
		}
		return lower[word]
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
	r.prob = func(history []string, word string) float64 {
		var p, sum float64
		for i, weight := range spec.Weights {
			for at := len(history) - 1; spec.Options["level"] == "sentence" && at >= 0 && history[at] != bos; at-- {
				weight *= part(i, history[:at], history[at])
			}
			p, sum = p+weight*part(i, history, word), sum+weight
		}
		return p / sum
	}
	return r
}
