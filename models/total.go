package models

import "math"

// A Total sums the predictions of some text. The zero Total is of no text.
type Total struct {
	Sentences int64
	Tokens    int64 // that were scored: words, and </s> if there are boundaries
	OOV       int64 // unknown words among them
	Log10     float64
	// Log10Known leaves out the unknown words.
	Log10Known float64
}

// Add adds another text's total.
func (t *Total) Add(other Total) {
	t.Sentences += other.Sentences
	t.Tokens += other.Tokens
	t.OOV += other.OOV
	t.Log10 += other.Log10
	t.Log10Known += other.Log10Known
}

// Perplexity includes the unknown words. It is NaN without tokens.
func (t Total) Perplexity() float64 { return math.Pow(10, -t.Log10/float64(t.Tokens)) }

// PerplexityKnown leaves out the unknown words.
func (t Total) PerplexityKnown() float64 {
	return math.Pow(10, -t.Log10Known/float64(t.Tokens-t.OOV))
}

// BitsPerToken is the mean surprisal.
func (t Total) BitsPerToken() float64 { return 0 - t.Log10/float64(t.Tokens)*math.Log2(10) }

// Sum is the total of a whole block, with each record as often as its weight says.
func (b *Scored) Sum() (sum Total) {
	from := 0
	for _, r := range b.Records {
		t, n := b.Total(from, r.End), r.Weight
		sum.Add(Total{t.Sentences * n, t.Tokens * n, t.OOV * n, t.Log10 * float64(n), t.Log10Known * float64(n)})
		from = r.End
	}
	sum.Add(b.Total(from, len(b.Tokens)))
	return sum
}

// Total sums the tokens [from, to) of a block, such as a record's.
func (b *Scored) Total(from, to int) (t Total) {
	// Multiplying is much cheaper than a logarithm for each word.
	product, unknown := 1.0, 0.0
	for i, word := range b.Tokens[from:to] {
		if word <= Begin {
			if word == Begin {
				t.Sentences++
			}
			continue
		}
		t.Tokens++
		switch p := &b.Predictions[from+i]; {
		case p.OOV:
			t.OOV++
			unknown += p.Log10()
		case product < 1e-150 || p.Prob < 1e-150:
			t.Log10Known += math.Log10(product)
			product = p.Prob
		default:
			product *= p.Prob
		}
	}
	t.Log10Known += math.Log10(product)
	t.Log10 = t.Log10Known + unknown
	return t
}
