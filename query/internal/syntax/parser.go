package syntax

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// parser holds the state of one parse. Participle passes custom productions nothing but the
// lexer, so each parser has grammars of its own that close over it, and parsers are pooled.
// A fault unwinds to parse as a panic with an *Error.
type parser struct {
	grammars map[*kind]parseFunc
	scanner  scanner
	lex      *lexer.PeekingLexer // participle's current branch

	operators int
	literals  *[]*Literal
	operands  []tokenRange    // of the statements being parsed, innermost last
	wanted    string          // the operand last looked for in vain,
	wantedAt  lexer.RawCursor // and where
}

type tokenRange struct{ from, to lexer.RawCursor }

var parsers = sync.Pool{New: func() any { return &parser{grammars: map[*kind]parseFunc{}} }}

// parse applies rule to the tokens of src.text[start:end].
func parse[T any](src *source, start, end int, rule func(*parser) T) (result T, err error) {
	p := parsers.Get().(*parser)
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			err = fault
		default:
			panic(fault)
		}
		*p = parser{grammars: p.grammars, operands: p.operands[:0]}
		parsers.Put(p)
	}()
	p.scanner = scanner{src: src, at: start, end: end}
	if p.lex, err = lexer.Upgrade(&p.scanner); err != nil {
		return result, err
	}
	return rule(p), nil
}

// parseStatement returns nil for an empty statement. If asked, it lists the literals of strings.
func parseStatement(src *source, start, end int, literals *[]*Literal) (Statement, error) {
	return parse(src, start, end, func(p *parser) Statement {
		if t := p.lex.Peek(); t.EOF() || is(t, ";") {
			return nil
		}
		p.literals = literals
		s := p.statement()
		if is(p.lex.Peek(), "}") {
			panic(p.here().Errorf(`this "}" closes nothing`))
		}
		return s
	})
}

// ParseExpr parses text as one expression, such as a model. Its error is an *Error, which calls
// the text file ("--using", say).
func ParseExpr(file, text string) (Expr, error) {
	src := newSource(file, text)
	if len(src.text) > MaxBytes {
		return nil, tooLong(Pos{src: src})
	}
	return parse(src, 0, len(src.text), func(p *parser) Expr {
		x := p.expression()
		p.accept(";")
		if !p.lex.Peek().EOF() {
			panic(p.unexpected("the end of the expression", keywordsIn(expressionKeywords)...))
		}
		return x
	})
}

func (p *parser) grammarOptions() []participle.Option {
	return []participle.Option{
		participle.Lexer(definition{}),
		participle.CaseInsensitive("Ident"),
		participle.UseLookahead(0), // never backtrack, so a failed parse stops at the fault
		production(p, "a value", startsValue, p.expression),
		production(p, "a string or FILE", startsValue, p.text),
		production(p, "a name", startsName, func() Name { return p.name() }),
		production(p, `"}"`, func(t *lexer.Token) bool { return !t.EOF() && !is(t, "}") }, p.statement),
	}
}

// production has participle fill fields of type T by rule.
func production[T any](p *parser, what string, starts func(*lexer.Token) bool, rule func() T) participle.Option {
	return participle.ParseTypeWith(func(lex *lexer.PeekingLexer) (result T, err error) {
		from := lex.RawCursor()
		if !starts(lex.Peek()) {
			p.wanted, p.wantedAt = what, from
			return result, participle.NextMatch
		}
		outer := p.lex
		p.lex = lex
		result = rule()
		p.lex = outer
		p.operands = append(p.operands, tokenRange{from, lex.RawCursor()})
		return result, nil
	})
}

// statement parses a statement, up to but without its terminator.
func (p *parser) statement() Statement {
	k := kindOf(p.lex.Peek())
	if k == nil {
		panic(p.unexpected("a statement", Statements()...))
	}
	s := p.statementOf(k)
	if _, isBlock := s.(*For); !isBlock {
		if t := p.lex.Peek(); !t.EOF() && !is(t, ";") && !is(t, "}") {
			panic(p.misfit(k, `";"`))
		}
	}
	return s
}

func (p *parser) statementOf(k *kind) Statement {
	grammar := p.grammars[k]
	if grammar == nil {
		grammar = k.build(p)
		p.grammars[k] = grammar
	}
	start, from, outer := p.here(), p.lex.RawCursor(), len(p.operands)
	s, err := grammar(p.lex)
	if err != nil {
		panic(p.misfit(k, p.expectation(err)))
	}
	switch s := s.(type) {
	case *Create:
		s.Options = p.options()
	case *For, *Help, *Train: // they have no clauses, and their own words may be anything
	default:
		p.refuseRepeats(from+1, p.operands[outer:])
	}
	p.operands = p.operands[:outer]
	s.setPos(p.since(start))
	return s
}

// refuseRepeats fails if a clause occurs twice, which participle's loops allow. The words that
// lie between a statement's operands are its clauses' keywords.
func (p *parser) refuseRepeats(from lexer.RawCursor, operands []tokenRange) {
	var seen []string
	for i, end := from, p.lex.RawCursor(); i < end; i++ {
		if len(operands) > 0 && operands[0].from == i {
			i, operands = operands[0].to-1, operands[1:]
			continue
		}
		t := p.token(i)
		if t.Type != identToken || is(t, "ASC") || is(t, "DESC") {
			continue
		}
		clause := strings.ToUpper(t.Value)
		if clause == "ORDER" && i+1 < end && is(p.token(i+1), "BY") {
			clause = "ORDER BY"
			i++
		}
		if slices.Contains(seen, clause) {
			panic(p.posOf(t).Errorf("%s is given twice", clause).WithHint("keep one of them"))
		}
		seen = append(seen, clause)
	}
}

// expectation says, without participle's type names, what a failed grammar wanted next.
func (p *parser) expectation(err error) string {
	if p.wanted != "" && p.wantedAt == p.lex.RawCursor() {
		return p.wanted
	}
	var unexpected *participle.UnexpectedTokenError
	if !errors.As(err, &unexpected) {
		return "something else"
	}
	// The message ends with the rest of the rule in EBNF, whose first term is what was wanted.
	message := unexpected.Message()
	const marker = "(expected "
	rest := message[strings.LastIndex(message, marker)+1:]
	rest = strings.TrimPrefix(rest, marker[1:])
	switch {
	case strings.HasPrefix(rest, `("`):
		choices, _, _ := strings.Cut(rest, ")")
		return strings.Join(keywordsIn(choices), " or ")
	case strings.HasPrefix(rest, `"`):
		word, _, _ := strings.Cut(rest[1:], `"`)
		if wordLength(word) == 0 {
			return quote(word)
		}
		return word
	}
	return "a name"
}

// misfit reports that the next token has no place in a statement of kind k.
func (p *parser) misfit(k *kind, expected string) *Error {
	t, usage := p.lex.Peek(), k.fullUsage()
	previous := p.token(p.lex.RawCursor() - 1)
	candidates := keywordsIn(expected + usage + expressionKeywords)
	err := p.unexpected(expected, candidates...)
	switch {
	case kindOf(t) != nil && expected == `";"`:
		err.Hint = "end the previous statement with ;"
	case err.Hint != "":
	case is(t, "-") && previous.Type == identToken:
		err.Hint = "put quotes around a name that has a hyphen"
	case previous.Type == identToken && !isKeyword(previous) && t.Type == stringToken && Nearest(previous.Value, candidates) != "":
		// A misspelt keyword, as in SCORE FIEL "x", was taken for a variable.
		return p.posOf(previous).Errorf("unexpected %s", describe(previous)).Suggest(previous.Value, candidates)
	default:
		err.Hint = "the form is " + usage
	}
	return err
}

// unexpected reports the next token, and suggests the candidate that it may misspell.
func (p *parser) unexpected(expected string, candidates ...string) *Error {
	t := p.lex.Peek()
	err := p.here().Errorf("expected %s, found %s", expected, describe(t))
	if at := p.lex.RawCursor(); at > 0 && t.Type != punctToken && !t.EOF() {
		// A string that runs straight into more text probably closed too soon.
		if previous := p.token(at - 1); previous.Type == stringToken && p.posOf(previous).end == t.Pos.Offset {
			err.Hint = quoteHint(previous.Value)
		}
	}
	if t.Type == identToken && err.Hint == "" && !isKeyword(t) {
		err.Suggest(t.Value, candidates)
	}
	return err
}

func describe(t *lexer.Token) string {
	switch t.Type {
	case lexer.EOF:
		return "the end of the input"
	case stringToken:
		return "the string " + quote(unquote(t.Value))
	}
	return quote(t.Value)
}

// is reports whether t is the given keyword or punctuation.
func is(t *lexer.Token, word string) bool {
	return len(t.Value) == len(word) && strings.EqualFold(t.Value, word)
}

func isKeyword(t *lexer.Token) bool {
	return slices.Contains(keywords(), strings.ToUpper(t.Value))
}

func (p *parser) accept(word string) bool {
	found := is(p.lex.Peek(), word)
	if found {
		p.lex.Next()
	}
	return found
}

func (p *parser) token(i lexer.RawCursor) *lexer.Token { return &p.lex.Range(i, i+1)[0] }

// second returns the token after the next.
func (p *parser) second() *lexer.Token {
	if t := p.lex.Peek(); t.EOF() {
		return t
	}
	return p.token(p.lex.RawCursor() + 1)
}

func (p *parser) posOf(t *lexer.Token) Pos {
	return Pos{p.scanner.src, t.Pos.Offset, t.Pos.Offset + t.Pos.Column}
}

func (p *parser) here() Pos { return p.posOf(p.lex.Peek()) }

// since extends start over the last token consumed.
func (p *parser) since(start Pos) Pos {
	start.end = p.posOf(p.token(p.lex.RawCursor() - 1)).end
	return start
}
