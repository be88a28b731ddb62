package tagging

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type span struct {
	from, to int
	kind     string
}

func randomSpans(r *rand.Rand, n int) (spans []span) {
	for i := r.IntN(2); i < n; i += r.IntN(3) {
		s := span{i, min(n, i+1+r.IntN(4)), []string{"NP", "V-P"}[r.IntN(2)]}
		spans, i = append(spans, s), s.to
	}
	return spans
}

func spell(spans []span, n int, scheme Scheme) []string {
	tags := slices.Repeat([]string{"O"}, n)
	for i, s := range spans {
		for j := s.from; j < s.to; j++ {
			tags[j] = "I-" + s.kind
		}
		if scheme != IOB1 || i > 0 && spans[i-1].to == s.from && spans[i-1].kind == s.kind {
			tags[s.from] = "B-" + s.kind
		}
		if scheme == BIOES && s.to == s.from+1 {
			tags[s.from] = "S-" + s.kind
		} else if scheme == BIOES {
			tags[s.to-1] = "E-" + s.kind
		}
	}
	return tags
}

func TestSchemes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, scheme := range []Scheme{IOB1, IOB2, BIOES} {
		var got, want Evaluation
		pairs, seen := map[[2]string]int64{}, map[string]bool{}
		for range 2000 {
			const n = 7
			a, b := randomSpans(r, n), randomSpans(r, n)
			right, found := spell(a, n, scheme), spell(b, n, scheme)
			Compare(&got, right, found, true)
			want.Tokens, want.Expected, want.Found = want.Tokens+n, want.Expected+int64(len(a)), want.Found+int64(len(b))
			want.Matched += int64(len(slices.DeleteFunc(a, func(s span) bool { return !slices.Contains(b, s) })))
			last := ""
			for i, tag := range right {
				if tag == found[i] {
					want.Right++
				}
				pairs[[2]string{last, tag}]++
				last, seen[tag] = tag, true
			}
			pairs[[2]string{last, ""}]++
		}
		tags := slices.Collect(maps.Keys(seen))
		if found := SchemeOf(tags, maps.All(pairs)); got != want || found != scheme {
			t.Errorf("scheme %d, taken for %d: got %+v, want %+v", scheme, found, got, want)
		}
		for _, tag := range append(tags, "") {
			for _, next := range tags {
				if allowed := scheme.Allows(tag, next); allowed != (pairs[[2]string{tag, next}] > 0) {
					t.Errorf("scheme %d: %q before %q is allowed: %t", scheme, tag, next, allowed)
				}
			}
		}
	}
}

func TestInvalidTagsStillBeginSpans(t *testing.T) {
	var e Evaluation
	Compare(&e, strings.Fields("B-A I-A O B-B B-A"), strings.Fields("I-A I-A B-B I-B I-A"), true)
	if e != (Evaluation{Tokens: 5, Right: 1, Expected: 3, Found: 3, Matched: 2}) || e.F1() != 2.0/3 {
		t.Errorf("got %+v", e)
	}
}
