package syntax

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// dump prints a tree's non-zero fields.
func dump(x any) string {
	switch x := x.(type) {
	case *Literal:
		return fmt.Sprintf("%#v", x.Value)
	case *Ident:
		return x.Name
	case *Param:
		return "$" + x.Name
	case *Field:
		return dump(x.X) + "." + x.Name
	case *Binary:
		return fmt.Sprintf("(%s %s %s)", dump(x.X), x.Op, dump(x.Y))
	case *Unary:
		return fmt.Sprintf("(%s %s)", x.Op, dump(x.X))
	case *Option:
		return x.Name + "=" + dump(x.Value)
	}
	var parts []string
	switch v := reflect.Indirect(reflect.ValueOf(x)); v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i).Interface()))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for _, f := range reflect.VisibleFields(v.Type()) {
			if value := v.FieldByIndex(f.Index); f.IsExported() && !f.Anonymous && !value.IsZero() {
				parts = append(parts, f.Name+":"+dump(value.Interface()))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(x)
}

var statementCases = [][2]string{
	{`count "of the" in news`, `Count{Phrase:"of the" In:news}`},
	{`COUNT 'IN' IN "a b";;`, `Count{Phrase:"IN" In:"a b"}`},
	{"COUNT $p IN cafe\u0301 -- ;x", `Count{Phrase:$p In:café}`},
	{`PROB "c" USING kn(order=3) GIVEN "b" IN $c`, `Prob{Word:"c" Given:"b" In:$c Using:Call{Func:kn Options:[order=3]}}`},
	{`BACKOFF "c" ORDER BY order DESC, prob DESC, x ASC`, `Backoff{Word:"c" OrderBy:[SortKey{Key:order Desc:true} SortKey{Key:prob Desc:true} SortKey{Key:x}]}`},
	{`SCORE file ORDER BY order BY WORD WITHOUT BOUNDARIES`, `Score{Text:file ByWord:true WithoutBoundaries:true OrderBy:[SortKey{Key:order}]}`},
	{`SCORE file BY WORD`, `Score{Text:file ByWord:true}`},
	{`PERPLEXITY FILE path (Format="jsonl",)`, `Perplexity{Text:File{Path:path Options:[format="jsonl"]}}`},
	{`NEXT "the" LIMIT 010 PREFIX "ca"`, `Next{Context:"the" Prefix:"ca" Limit:10}`},
	{`NEXT PREFIX "ca"`, `Next{Prefix:"ca"}`},
	{`NEXT; ENTROPY; ENTROPY GIVEN "a"`, `Next{} Entropy{} Entropy{Given:"a"}`},
	{`FIND "\* *" WHERE (count >= 5) AND ngram NOT MATCHES '\d'`, `Find{Pattern:"\\* *" Where:((count >= 5) AND (NOT (ngram MATCHES "\\d")))}`},
	{`COLLOCATES "strong" BY pmi WINDOW 4`, `Collocates{Word:"strong" Window:4 Measure:pmi}`},
	{`KEYNESS 新闻 AGAINST web ORDER BY loglik ORDER 2`, `Keyness{Corpus:新闻 Against:web Order:2 OrderBy:[SortKey{Key:loglik}]}`},
	{`KEYNESS AGAINST web`, `Keyness{Against:web}`},
	{`CHOOSE "[a|b]"; SEGMENT "ab" USING m`, `Choose{Pattern:"[a|b]"} Segment{Text:"ab" Using:m}`},
	{`GENERATE 3 FROM "the" TEMPERATURE .5 TOP 40 SEED 1 LENGTH 9`, `Generate{N:3 From:"the" Temperature:0.5 Top:40 Seed:1 Length:9}`},
	{`GENERATE GREEDY`, `Generate{Greedy:true}`},
	{`show stats in a; SHOW m`, `Show{What:STATS In:a} Show{Model:m}`},
	{`ADD FILE "C:\new\" ONCE TO to`, `Add{Text:File{Path:"C:\\new\\"} To:to Once:true}`},
	{`REMOVE 'it''s' FROM a FORCE; MERGE a INTO b`, `Remove{Text:"it's" From:a Force:true} Merge{From:a Into:b}`},
	{`CREATE CORPUS n (order=4, lowercase=TRUE); drop model m`, `Create{Corpus:n Options:[order=4 lowercase=true]} Drop{What:MODEL Name:m}`},
	{`begin; COMMIT; Rollback`, `Transaction{Action:BEGIN} Transaction{Action:COMMIT} Transaction{Action:ROLLBACK}`},
	{`LET let = (COUNT "a") / (SCORE b).oov`, `Let{Name:let Value:(Subquery{Query:Count{Phrase:"a"}} / Subquery{Query:Score{Text:b}}.oov)}`},
	{`USE corpus; USE CORPUS model; USE kn(); SAVE MODEL m`, `Use{Value:corpus} Use{What:CORPUS Value:model} Use{Value:Call{Func:kn}} Save{Model:m}`},
	{`HELP; help order by`, `Help{} Help{Topic:ORDER BY}`},
	{`FOR in IN FILE $f { FOR r IN (FIND in) { PRINT r.a, "}" } COUNT in; } ASSERT x`, `For{Var:in In:File{Path:$f} Body:[For{Var:r In:Subquery{Query:Find{Pattern:in}} Body:[Print{Values:[r.a "}"]}]} Count{Phrase:in}]} Assert{Condition:x}`},
	{"PRINT 'a\r\nb\rc', 1 - -2 * 3 - 4, NOT a == 1 OR b <> 1e-3", `Print{Values:["a\nb\nc" ((1 - ((- 2) * 3)) - 4) ((NOT (a = 1)) OR (b != 0.001))]}`},
}

func TestStatements(t *testing.T) {
	for _, c := range statementCases {
		all, err := Parse("", c[0])
		if got := dump(all); err != nil || got != "["+c[1]+"]" {
			t.Errorf("%s\n got %s, %v\nwant %s", c[0], got, err, c[1])
		}
	}
}

// Each case gives a script, then parts of its error.
var errorCases = [][]string{
	{`CUONT "a"`, `1:1: expected a statement, found "CUONT"`, "did you mean COUNT?"},
	{`PROB "a" GIVN "b"`, `1:10: expected ";", found "GIVN"`, "did you mean GIVEN?"},
	{`PROB "a" GIVEN;`, `1:15: expected a value, found ";"`, "the form is PROB word"},
	{`COUNT`, `1:6: expected a value, found the end of the input`},
	{`COUNT "a" IN 3`, `expected a name, found "3"`},
	{`COUNT "a" IN my-news`, "hyphen"},
	{`COUNT "a" IN 2020news`, "begins with a digit"},
	{`COUNT "a" IN x in y`, "1:16: IN is given twice"},
	{`FIND "a" ORDER BY a ORDER BY b`, "1:21: ORDER BY is given twice"},
	{`FIND "a" ORDER count`, `expected BY, found "count"`},
	{`FIND "a" ORDER BY a,`, `expected a value`},
	{`FIND "a" ORDER BY count DESK`, `did you mean DESC?`},
	{`ADD "a" ONCE ONCE`, "ONCE is given twice"},
	{`SCORE "a" BY WORDS`, "expected WORD,", "did you mean WORD?"},
	{`SCORE FIEL "a"`, "1:7:", "did you mean FILE?"},
	{`DROP x`, "expected CORPUS or MODEL"},
	{`MERGE a b`, "expected INTO"},
	{`LET 3`, "expected a name"},
	{`LET x 3`, `expected "="`},
	{`LET x = COUNT "a"`, "needs brackets"},
	{`LET x = (CUONT "a")`, "did you mean COUNT?"},
	{`LET x = (ADD "a")`, "ADD cannot be used as a value"},
	{`COUNT FILE "a"`, "a FILE cannot be used here"},
	{"COUNT 'a'\r\nCOUNT 'b'", "2:1:", "end the previous statement"},
	{`COUNT “a”`, "1:7:", "straight quotes"},
	{`COUNT "a”;`, "no closing quote", "curly"},
	{`COUNT "say \"hi\""`, "backslash"},
	{"COUNT '\xff'", "not valid UTF-8"},
	{`FOR x IN y { PRINT x;`, `expected "}", found the end`},
	{`FOR x IN y PRINT x`, `expected "{"`},
	{`PRINT 1 }`, "closes nothing"},
	{`PRINT 1 < 2 < 3`, "chained"},
	{`PRINT 99999999999999999999`, "too large"},
	{`USE kn(order=1, ORDER=2)`, "given twice"},
	{`USE kn(order=1, a)`, "must come before"},
	{`CREATE CORPUS a (4)`, "name=value"},
	{"PRINT " + strings.Repeat("(", MaxDepth+1), "nested more than 100"},
	{"PRINT " + strings.Repeat("- ", MaxOperators+1), "operators"},
}

func TestErrors(t *testing.T) {
	for _, c := range errorCases {
		_, err := Parse("", c[0])
		for _, want := range c[1:] {
			if fault := new(Error); !errors.As(err, &fault) || !strings.Contains(err.Error(), want) {
				t.Errorf("%.60s: want %q in\n%v", c[0], want, err)
			}
		}
	}
}

func TestErrorAtNode(t *testing.T) {
	all, err := Parse("a.gq", "BEGIN;\n\tPRINT '日本', 1 + (x) * 2; COMMIT")
	if err != nil {
		t.Fatal(err)
	}
	pos := all[1].(*Print).Values[1].Pos()
	got := pos.Errorf("no: %w", os.ErrNotExist).Suggest("nwes", []string{"web", "news"})
	want := "a.gq:2:14: no: file does not exist\n   PRINT '日本', 1 + (x) * 2; COMMIT\n                 ^\n  did you mean news?"
	if got.Error() != want || !errors.Is(got, os.ErrNotExist) || pos.Text() != "1 + (x) * 2" {
		t.Errorf("%q gave\n%v", pos.Text(), got)
	}
}

func TestParseExpr(t *testing.T) {
	x, err := ParseExpr("--using", `0.7 * kn(a) + 0.3 * f([1]) tuned on "t"`)
	if want := `Tuned{Model:((0.7 * Call{Func:kn Args:[a]}) + (0.3 * Call{Func:f Args:[List{Items:[1]}]})) On:"t"}`; err != nil || dump(x) != want {
		t.Errorf("got %s, %v", dump(x), err)
	}
	for _, bad := range []string{"", "kn(", "kn() kn()"} {
		if _, err := ParseExpr("--using", bad); err == nil || !strings.HasPrefix(err.Error(), "--using:1:") {
			t.Errorf("%q gave %v", bad, err)
		}
	}
}

func TestGrammarPage(t *testing.T) {
	page, err := os.ReadFile("../../../docs/grammar.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range strings.Split(string(page), "```gq")[1:] {
		script, _, _ := strings.Cut(block, "```")
		if _, err := Parse("grammar.md", script); err != nil {
			t.Error(err)
		}
	}
	_, rules, _ := strings.Cut(string(page), "```ebnf")
	rules, _, _ = strings.Cut(rules, "```")
	if documented := slices.Compact(slices.Sorted(slices.Values(keywordsIn(rules)))); !slices.Equal(documented, Keywords()) {
		t.Errorf("the page has keywords\n%v\nand the parser\n%v", documented, Keywords())
	}
}

func BenchmarkBuild(b *testing.B) {
	for b.Loop() {
		define[Prob]("PROB").build(new(parser))
	}
}
