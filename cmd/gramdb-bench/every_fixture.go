package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gramdb/gramdb/store/text"
)

// A shape is one of the stores that the every suite makes of the training text.
type shape struct {
	size, kind string
	tokens     text.Tokenizer
	order      int
}

func (s shape) String() string { return s.size + "-" + s.kind }

var shapes = []shape{
	{"small", "3", text.Spaces, 3}, {"large", "3", text.Spaces, 3},
	{"small", "5", text.Spaces, 5}, {"large", "5", text.Spaces, 5},
	{"small", "chars", text.Chars, 12}, {"large", "chars", text.Chars, 12},
}

const (
	smallLines = 2000 // of the training text, in a small store
	charsShare = 10   // a large store of characters has one line in so many
	fileLines  = 200  // of the test text, in $file
	fewLines   = 50   // and in $few and $tagged
	mostLeaves = 8    // in a tree
)

// operands are the values of a task's $names.
type operands map[string]string

// quoted fills a statement with string literals, so that every interface parses the same text.
func (o operands) quoted(statement string) string {
	return os.Expand(statement, func(name string) string { return `"` + strings.ReplaceAll(o[name], `"`, `""`) + `"` })
}

func (o operands) args(command string) (args []string) {
	for arg := range strings.FieldsSeq(command) {
		args = append(args, os.Expand(arg, func(name string) string { return o[name] }))
	}
	return args
}

// A fixture is a store, and the operands for the tasks on it.
type fixture struct {
	shape
	dir, db  string
	operands []operands
}

// statements returns a statement for each operand that a task goes through.
func (f *fixture) statements(t task, statement string) (all []string) {
	for i := range max(t.many, 1) {
		all = append(all, f.operands[i].quoted(statement))
	}
	return all
}

// newFixture builds a store with the corpus main of training text, the corpus
// other of $file, a tagger and a grammar. Tags and trees are made up from the
// words' lengths: they serve for timing, and mean nothing.
func (b *bench) newFixture(s shape, chosen []task) (*fixture, error) {
	f := &fixture{shape: s, dir: b.path(s.String())}
	in := func(name string) string { return f.dir + string(os.PathSeparator) + name }
	f.db = in("db")
	lines, err := spread(b.path(testFile), func(int) int { return fileLines })
	if err != nil {
		return nil, err
	}
	few := lines[:min(fewLines, len(lines))]
	shared := operands{"db": f.db, "order": strconv.Itoa(s.order), "tokens": string(s.tokens), "tagged": tagged(few), "train": b.path(trainFile)}
	for _, name := range []string{"file", "few", "script", "trees", "counts", "mapped", "reduced", "backup", "new"} {
		shared[name] = in(name)
	}
	var trees []string
	for i := 0; len(f.operands) < quick; i++ {
		if i == len(lines) && f.operands == nil {
			return nil, errors.New("the test text needs a line with three words, and a word of three letters")
		}
		if o := s.operandsOf(lines[i%len(lines)]); o != nil {
			maps.Copy(o, shared)
			o["name"] = fmt.Sprint("t", len(f.operands))
			f.operands, trees = append(f.operands, o), append(trees, tree(strings.Fields(o["leaves"])))
		}
	}
	script := f.statements(task{many: quick}, "PROB $word GIVEN $context;")
	err = errors.Join(os.Mkdir(f.dir, 0o777), b.writeLines(shared["file"], lines...), b.writeLines(shared["few"], few...),
		b.writeLines(shared["script"], script...), b.writeLines(shared["trees"], trees...))
	if err == nil && (s.size == "small" || s.tokens == text.Chars) {
		shared["train"] = in("train")
		err = b.sampleTraining(s, shared["train"])
	}
	if err != nil {
		return nil, err
	}
	steps := []command{
		b.ours(shared.args("add $db $train --order $order --tokens $tokens")...),
		b.ours(shared.args("add $db $file --corpus other --order $order --tokens $tokens")...),
		b.ours("query", f.db, shared.quoted("TRAIN tagger = hmm(word=1, tag=2) ON $tagged; TRAIN grammar = pcfg() ON FILE $trees")),
		b.ours(shared.args("export $db --corpus other --format counts --to $counts")...),
		b.ours(shared.args("blocks map $file --order $order --tokens $tokens")...).to(shared["mapped"]),
		b.ours(shared.args("blocks reduce $mapped")...).to(shared["reduced"]),
	}
	if slices.ContainsFunc(chosen, func(t task) bool { return strings.Contains(t.command, "$backup") }) {
		steps = append(steps, b.ours(shared.args("backup $db $backup")...))
	}
	for _, step := range steps {
		if _, err := b.run(step); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (b *bench) sampleTraining(s shape, to string) error {
	lines, err := spread(b.path(trainFile), func(total int) int {
		if s.size == "small" {
			return min(smallLines, total/charsShare/2)
		}
		return total / charsShare
	})
	if err != nil {
		return err
	}
	return b.writeLines(to, lines...)
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `[`, `\[`, `]`, `\]`, `|`, `\|`)

// operandsOf takes three tokens from the middle of a line or, in a store of
// characters, from its longest word. It returns nil if there are no three.
func (s shape) operandsOf(line string) operands {
	words := strings.Fields(line)
	longest := slices.MaxFunc(words, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	leaves := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return !strings.ContainsFunc(word, unicode.IsLetter) || strings.ContainsAny(word, "()")
	})
	tokens, space, before := words, " ", ""
	if s.tokens == text.Chars {
		before, _, _ = strings.Cut(line, longest)
		tokens, _ = text.Rules{Tokens: s.tokens}.Split(longest) // an error leaves none
		space = ""
	}
	if len(tokens) < 3 || len(leaves) == 0 {
		return nil
	}
	at := max(2, len(tokens)/2)
	if s.tokens == text.Chars {
		longest = tokens[at]
	}
	x, y, z := patternEscaper.Replace(tokens[at-2]), patternEscaper.Replace(tokens[at-1]), patternEscaper.Replace(tokens[at])
	join := func(tokens ...string) string { return strings.Join(tokens, space) }
	return operands{
		"sentence": line,
		"context":  before + join(tokens[:at]...),
		"word":     tokens[at],
		"initial":  string([]rune(tokens[at])[:1]),
		"phrase":   join(tokens[at-2 : at+1]...),
		"longest":  longest,
		"gap":      join(x, "*", z),
		"choice":   join(x, "["+y+"|"+z+"]", "["+z+"|"+x+"]"),
		"unspaced": strings.Join(words[:min(mostLeaves, len(words))], ""),
		"leaves":   strings.Join(leaves[:min(mostLeaves, len(leaves))], " "),
	}
}

func tagOf(word string) string { return fmt.Sprint("T", len(word)%8) }

// tagged returns the first words of some lines in CoNLL's columns.
func tagged(lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		words := strings.Fields(line)
		for _, word := range words[:min(len(words), 30)] {
			fmt.Fprintln(&out, word, tagOf(word))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// tree brackets words into halves.
func tree(words []string) string {
	if len(words) == 1 {
		return fmt.Sprintf("(S (%s %s))", tagOf(words[0]), words[0])
	}
	return fmt.Sprintf("(S %s %s)", tree(words[:len(words)/2]), tree(words[len(words)/2:]))
}
