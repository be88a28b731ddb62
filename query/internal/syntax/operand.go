package syntax

import (
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// Precedences, loosest first.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	compareLevel
	sumLevel
	productLevel
	signLevel
)

// operator returns the binary operator that t spells and its precedence, or 0.
func operator(t *lexer.Token) (Op, int) {
	switch t.Value {
	case "=", "==":
		return Eq, compareLevel
	case "!=", "<>":
		return Ne, compareLevel
	case "<", "<=", ">", ">=":
		return Op(t.Value), compareLevel
	case "+", "-":
		return Op(t.Value), sumLevel
	case "*", "/":
		return Op(t.Value), productLevel
	}
	switch {
	case is(t, "OR"):
		return Or, orLevel
	case is(t, "AND"):
		return And, andLevel
	case is(t, "MATCHES"):
		return Matches, compareLevel
	}
	return "", 0
}

func startsName(t *lexer.Token) bool {
	return t.Type == identToken || t.Type == stringToken || t.Type == paramToken || is(t, "(")
}

func startsValue(t *lexer.Token) bool {
	return startsName(t) || t.Type == numberToken || is(t, "[") || is(t, "-")
}

// closed gives x the source from start to the last token consumed.
func closed[N interface{ setPos(Pos) }](p *parser, start Pos, x N) N {
	x.setPos(p.since(start))
	return x
}

func (p *parser) expression() Expr {
	start := p.here()
	x := p.binary(orLevel)
	if !p.accept("TUNED") {
		return x
	}
	if !p.accept("ON") {
		panic(p.unexpected("ON", "ON"))
	}
	return closed(p, start, &Tuned{Model: x, On: p.text()})
}

// text parses a file or a value. Before a keyword or an operator, "file" is a variable.
func (p *parser) text() Text {
	start := p.here()
	if !is(p.lex.Peek(), "FILE") || !startsName(p.second()) || isKeyword(p.second()) {
		return p.binary(orLevel)
	}
	p.lex.Next()
	return closed(p, start, &File{Path: p.name(), Options: p.options()})
}

// name parses an operand that takes no operators and is not a call, so "(" may follow it.
func (p *parser) name() Expr {
	start := p.here()
	if p.lex.Peek().Type == identToken {
		return p.fields(start, closed(p, start, &Ident{Name: p.lex.Next().Value}))
	}
	return p.fields(start, p.primary())
}

// binary parses operators of the given precedence and tighter.
func (p *parser) binary(loosest int) Expr {
	start := p.here()
	x := p.unary(loosest)
	for compared := false; ; {
		t := p.lex.Peek()
		negated := is(t, "NOT") && is(p.second(), "MATCHES")
		if negated {
			t = p.second()
		}
		op, level := operator(t)
		if level < loosest {
			return x
		}
		if compared && level == compareLevel {
			panic(p.here().Errorf("comparisons cannot be chained").WithHint("join them with AND"))
		}
		compared = level == compareLevel
		p.accept("NOT")
		p.takeOperator()
		x = closed(p, start, &Binary{Op: op, OpPos: p.posOf(t), X: x, Y: p.binary(level + 1)})
		if negated {
			x = closed(p, start, &Unary{Op: Not, X: x})
		}
	}
}

func (p *parser) takeOperator() {
	if p.operators++; p.operators > MaxOperators {
		panic(p.here().Errorf("this statement has more than %d operators", MaxOperators).WithHint("split it up with LET"))
	}
	p.lex.Next()
}

func (p *parser) unary(loosest int) Expr {
	start := p.here()
	switch t := p.lex.Peek(); {
	case is(t, "-"):
		p.takeOperator()
		return closed(p, start, &Unary{Op: Minus, X: p.unary(signLevel)})
	case loosest <= notLevel && is(t, "NOT") && startsValue(p.second()):
		p.takeOperator()
		return closed(p, start, &Unary{Op: Not, X: p.binary(notLevel)})
	}
	return p.fields(start, p.primary())
}

func (p *parser) fields(start Pos, x Expr) Expr {
	for is(p.lex.Peek(), ".") {
		p.takeOperator()
		if p.lex.Peek().Type != identToken {
			panic(p.unexpected("a column's name"))
		}
		t := p.lex.Next()
		x = closed(p, start, &Field{X: x, Name: t.Value, NamePos: p.posOf(t)})
	}
	return x
}

func (p *parser) primary() Expr {
	start, t := p.here(), p.lex.Peek()
	if !startsValue(t) {
		panic(p.unexpected("a value"))
	}
	p.lex.Next()
	switch {
	case t.Type == stringToken:
		literal := &Literal{Value: unquote(t.Value)}
		if p.literals != nil {
			*p.literals = append(*p.literals, literal)
		}
		return closed(p, start, literal)
	case t.Type == numberToken:
		return closed(p, start, &Literal{Value: number(start)})
	case t.Type == paramToken:
		return closed(p, start, &Param{Name: t.Value[1:]})
	case is(t, "("):
		return p.bracketed(start)
	case is(t, "["):
		list := &List{}
		p.commaList("]", func() { list.Items = append(list.Items, p.expression()) })
		return closed(p, start, list)
	case is(t, "TRUE") || is(t, "FALSE"):
		return closed(p, start, &Literal{Value: is(t, "TRUE")})
	case p.accept("("):
		call := &Call{Func: strings.ToLower(t.Value)}
		call.Args, call.Options = p.arguments()
		return closed(p, start, call)
	}
	if next := p.lex.Peek().Type; next == stringToken || next == paramToken {
		if k := kindOf(t); k != nil && k.isQuery {
			panic(start.Errorf("a statement used as a value needs brackets").WithHint("write (" + t.Value + " ...)"))
		} else if is(t, "FILE") {
			panic(start.Errorf("a FILE cannot be used here").WithHint(`FOR line IN FILE "path" { ... } runs a statement on each line`))
		}
	}
	return closed(p, start, &Ident{Name: t.Value})
}

// number decodes the literal at pos, always in base ten.
func number(pos Pos) (value any) {
	var err error
	if text := pos.Text(); digits(text) == len(text) {
		value, err = strconv.ParseInt(text, 10, 64)
	} else {
		value, err = strconv.ParseFloat(text, 64)
	}
	if err != nil {
		panic(pos.Errorf("this number is too large"))
	}
	return value
}

// bracketed parses what follows "(". Columns share names with statements, so (count > 5) is an
// expression and (COUNT x) a statement: only a statement has an operand or clause after its word.
func (p *parser) bracketed(start Pos) Expr {
	next := p.second()
	_, level := operator(next)
	k := kindOf(p.lex.Peek())
	if k == nil || !startsValue(next) || level > 0 || is(next, "NOT") || is(next, "TUNED") {
		first := p.lex.Peek()
		x := p.expression()
		if !p.accept(")") {
			err := p.unexpected(`")"`, keywordsIn(expressionKeywords)...)
			if _, lone := x.(*Ident); lone && err.Hint == "" && k == nil {
				err.Suggest(first.Value, Statements())
			}
			panic(err)
		}
		if word, ok := x.(*Ident); ok {
			word.Bracketed = true
		}
		return x
	}
	if !k.isQuery {
		panic(p.here().Errorf("%s cannot be used as a value", strings.ToUpper(p.lex.Peek().Value)))
	}
	query := p.statementOf(k).(Query)
	if !p.accept(")") {
		panic(p.misfit(k, `")"`))
	}
	return closed(p, start, &Subquery{Query: query})
}

// options parses (name=value, ...), if it is there.
func (p *parser) options() []*Option {
	if !p.accept("(") {
		return nil
	}
	args, options := p.arguments()
	if len(args) > 0 {
		panic(args[0].Pos().Errorf("an option is written name=value"))
	}
	return options
}

// arguments parses what follows the "(" of a call.
func (p *parser) arguments() (args []Expr, options []*Option) {
	seen := map[string]bool{}
	p.commaList(")", func() {
		start := p.here()
		if p.lex.Peek().Type != identToken || !is(p.second(), "=") {
			if args = append(args, p.expression()); len(options) > 0 {
				panic(start.Errorf("an argument without a name must come before the named ones"))
			}
			return
		}
		name := strings.ToLower(p.lex.Next().Value)
		if seen[name] {
			panic(start.Errorf("%s is given twice", quote(name)))
		}
		seen[name] = true
		p.lex.Next()
		options = append(options, closed(p, start, &Option{Name: name, Value: p.expression()}))
	})
	return args, options
}

// commaList parses items up to and including closer. A comma may follow the last.
func (p *parser) commaList(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.accept(",") && !is(p.lex.Peek(), closer) {
			panic(p.unexpected(`"," or ` + quote(closer)))
		}
	}
}
