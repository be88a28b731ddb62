package syntax

import (
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// A kind is one sort of statement.
type kind struct {
	usage   string // begins with the statement's first word, and has its keywords in upper case
	isQuery bool
	build   func(*parser) parseFunc
}

type parseFunc func(*lexer.PeekingLexer) (Statement, error)

const (
	inUsage    = " [IN corpus]"
	scopeUsage = inUsage + " [USING model]"
	rowsUsage  = " [WHERE condition] [ORDER BY key [ASC|DESC], ...] [LIMIT n]"
)

func allKinds() []*kind {
	return []*kind{
		define[Count]("COUNT phrase" + inUsage),
		define[Prob]("PROB word [GIVEN context]" + scopeUsage),
		define[Backoff]("BACKOFF word [GIVEN context]" + scopeUsage),
		define[Score]("SCORE text|FILE path [BY WORD] [WITHOUT BOUNDARIES]" + scopeUsage),
		define[Perplexity]("PERPLEXITY text|FILE path [WITHOUT BOUNDARIES]" + scopeUsage),
		define[Next]("NEXT [context] [PREFIX text]" + scopeUsage),
		define[Entropy]("ENTROPY [GIVEN context]" + scopeUsage),
		define[Find]("FIND pattern" + inUsage),
		define[Collocates]("COLLOCATES [word] [WINDOW n] [BY measure]" + inUsage),
		define[Keyness]("KEYNESS [corpus] AGAINST corpus [ORDER n]"),
		define[Choose]("CHOOSE pattern [WITHOUT BOUNDARIES]" + scopeUsage),
		define[Generate]("GENERATE [n] [FROM text] [TEMPERATURE t] [TOP k] [SEED n] [LENGTH n] [GREEDY]" + scopeUsage),
		define[Segment]("SEGMENT text|FILE path" + scopeUsage),
		define[ParseText]("PARSE text|FILE path" + scopeUsage),
		define[Tag]("TAG text|FILE path [GREEDY] [USING model]"),
		define[Evaluate]("EVALUATE model ON text|FILE path [GREEDY]"),
		define[Show]("SHOW CORPORA|MODELS|HISTORY|STATS|model" + scopeUsage),
		define[Add]("ADD text|FILE path [TO corpus] [ONCE]"),
		define[Remove]("REMOVE text|FILE path [FROM corpus] [ONCE] [FORCE]"),
		define[Train]("TRAIN name = kind(option=value, ...) ON text|FILE path [TUNED ON text|FILE path]"),
		define[Merge]("MERGE corpus INTO corpus"),
		define[Create]("CREATE CORPUS name [(option=value, ...)]"),
		define[Drop]("DROP CORPUS|MODEL name"),
		define[Transaction]("BEGIN"),
		define[Transaction]("COMMIT"),
		define[Transaction]("ROLLBACK"),
		define[Let]("LET name = value"),
		define[Use]("USE [CORPUS|MODEL] corpus|model"),
		define[Save]("SAVE MODEL name"),
		define[Help]("HELP [topic]"),
		define[For]("FOR name IN (statement)|FILE path { statements }"),
		define[Print]("PRINT value, ..."),
		define[Assert]("ASSERT condition"),
	}
}

// vocabulary is filled on first use. (sync.OnceValue would make an initialisation cycle.)
var vocabulary struct {
	once     sync.Once
	kinds    map[string]*kind
	keywords []string
}

func loadVocabulary() {
	vocabulary.kinds = map[string]*kind{}
	words := keywordsIn(expressionKeywords + rowsUsage)
	for _, k := range allKinds() {
		own := keywordsIn(k.usage)
		vocabulary.kinds[own[0]] = k
		words = append(words, own...)
	}
	slices.Sort(words)
	vocabulary.keywords = slices.Compact(words)
}

func kinds() map[string]*kind {
	vocabulary.once.Do(loadVocabulary)
	return vocabulary.kinds
}

func keywords() []string {
	vocabulary.once.Do(loadVocabulary)
	return vocabulary.keywords
}

// define makes the kind whose grammar is the tags of S.
func define[S any, P interface {
	*S
	Statement
}](usage string) *kind {
	_, isQuery := any(P(nil)).(Query)
	return &kind{usage: usage, isQuery: isQuery, build: func(p *parser) parseFunc {
		grammar := participle.MustBuild[S](p.grammarOptions()...)
		allowTrailing := participle.AllowTrailing(true)
		return func(lex *lexer.PeekingLexer) (Statement, error) {
			s, err := grammar.ParseFromLexer(lex, allowTrailing)
			return P(s), err
		}
	}}
}

// kindOf returns the kind of statement that t begins, or nil.
func kindOf(t *lexer.Token) *kind {
	if t.Type != identToken {
		return nil
	}
	return kinds()[strings.ToUpper(t.Value)]
}

func (k *kind) fullUsage() string {
	if k.isQuery {
		return k.usage + rowsUsage
	}
	return k.usage
}

// Usage returns the one-line form of the statement that begins with word, in any case,
// or "" if there is none.
func Usage(word string) string {
	if k := kinds()[strings.ToUpper(word)]; k != nil {
		return k.fullUsage()
	}
	return ""
}

// Statements returns the words that begin a statement, in upper case and sorted.
func Statements() []string {
	var words []string
	for word := range kinds() {
		words = append(words, word)
	}
	slices.Sort(words)
	return words
}

// Keywords returns every keyword, in upper case and sorted.
func Keywords() []string { return slices.Clone(keywords()) }

const expressionKeywords = "AND OR NOT MATCHES TRUE FALSE TUNED ON"

func keywordsIn(usage string) []string {
	return strings.FieldsFunc(usage, func(r rune) bool { return r < 'A' || r > 'Z' })
}
