package arpa

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

// logs are a row's log10 probability and backoff.
type logs struct{ prob, backoff float32 }

// roundingError is how far above 0 a log10 probability can be and still mean 0.
const roundingError = 1e-4

// A piece is some whole lines of one section, and then the rows in them.
type piece struct {
	order int
	text  []byte // with room after it
	at    int
	line  int // the number of the last one begun

	fields [trie.MaxOrder + 2][]byte // of that line
	logs   []logs
	words  []trie.Word // each row's n-gram
	keys   []slot
	err    error
}

func (p *piece) reset(text []byte, order int) {
	p.text = withRoom(p.text, text)
	p.order, p.at, p.logs, p.words, p.err = order, 0, p.logs[:0], p.words[:0], nil
}

// split cuts the next line into fields, and returns how many it has.
func (p *piece) split() (n int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	text, start := p.text[:len(p.text)+8], p.at
	p.line++
	for base := start; ; base += 8 {
		// Each byte up to a space is marked, eight at a time.
		x := le.Uint64(text[base:])
		for low := ^((x | highs) - 0x21*ones | x) & highs; low != 0; low &= low - 1 {
			at := base + bits.TrailingZeros64(low)>>3
			c := text[at]
			if (1<<' '|1<<'\t'|1<<'\r'|1<<'\n')>>(c&63)&uint64(1) == 0 {
				if c == 0 {
					p.err = errors.New("the line has a NUL byte, so the file is damaged or its encoding needs naming with --encoding")
				}
				continue
			}
			if at > start {
				p.fields[min(n, len(p.fields)-1)] = text[start:at]
				n++
			}
			if start = at + 1; c == '\n' {
				p.at = start
				return n
			}
		}
	}
}

// next reads a row into fields and logs, and is false at the end or a fault.
func (p *piece) next() bool {
	n := 0
	for n == 0 {
		if p.at == len(p.text) || p.err != nil {
			return false
		}
		n = p.split()
	}
	var l logs
	var ok bool
	switch l.prob, ok = parseLog(p.fields[0]); {
	case p.err != nil:
	case !ok:
		p.err = fmt.Errorf("a row must begin with a log10 probability, such as -1.5, not %.40q", p.fields[0])
	case n <= p.order || n > p.order+2:
		p.err = fmt.Errorf("a row of the %d-grams has a log10 probability, %[1]d words and perhaps a backoff, but this has %d fields", p.order, n)
	case l.prob > roundingError:
		p.err = fmt.Errorf("the log10 probability %.40s is positive, which means more than 1", p.fields[0])
	case n == p.order+2:
		if l.backoff, ok = parseLog(p.fields[n-1]); !ok {
			p.err = fmt.Errorf("after %d words a row can only have a log10 backoff, not %.40q", p.order, p.fields[n-1])
		}
	}
	if l.prob > 0 {
		l.prob = 0
	}
	p.logs = append(p.logs, l)
	return p.err == nil
}

// parse reads all the rows, and numbers their words.
func (p *piece) parse(x *index) {
	const together = 64
	for more := true; more; {
		at, line, first := p.at, p.line, len(p.words)
		p.keys = p.keys[:0]
		for len(p.keys) < together*p.order && more {
			if more = p.next(); more {
				for _, word := range p.fields[1:][:p.order] {
					p.keys = append(p.keys, x.key(word))
				}
			}
		}
		p.words = x.find(p.words, p.keys)
		if i := slices.Index(p.words[first:], trie.None); i >= 0 {
			p.at, p.line, p.err = at, line, nil
			for range 1 + i/p.order {
				p.next()
			}
			p.err, more = fmt.Errorf("the word %.40q is not among the 1-grams; list it there", p.fields[1+i%p.order]), false
		}
	}
}
