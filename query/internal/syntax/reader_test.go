package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func readAll(in io.Reader) ([]Statement, error) { return NewReader("", in).rest() }

func TestStatementNeedsNoFurtherInput(t *testing.T) {
	for _, text := range []string{`COUNT "a";`, `FOR x IN y { PRINT x; }`} {
		r := NewReader("", io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrClosedPipe)))
		if s, err := r.Next(); err != nil || s.Pos().Text() != strings.TrimSuffix(text, ";") {
			t.Errorf("%s: %v", text, err)
		}
		if _, err := r.Next(); err != io.ErrClosedPipe {
			t.Errorf("%s: then %v", text, err)
		}
	}
}

func TestLongScripts(t *testing.T) {
	const n = 10_000
	for end, want := range map[string]string{"\n": "10001:1:", "\r\n": "10001:1:", "\r": "10001:1:", " ": "1:110001:", "--;'\n": "10001:1:"} {
		r := NewReader("", strings.NewReader(strings.Repeat(`COUNT "é";`+end, n)+"oops;"))
		for range n {
			if _, err := r.Next(); err != nil || len(r.src.text) > 2*windowSize {
				t.Fatalf("%q: %v, with %d bytes held", end, err, len(r.src.text))
			}
		}
		if _, err := r.Next(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v", end, err)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	in := strings.NewReader(`COUNT "` + strings.Repeat("a", 4*MaxBytes))
	if _, err := readAll(in); err == nil || !strings.Contains(err.Error(), "longer than") || in.Len() < 2*MaxBytes {
		t.Errorf("%v, with %d bytes unread", err, in.Len())
	}
	if _, err := readAll(strings.NewReader("--" + strings.Repeat("a", 2*MaxBytes) + "\nBEGIN")); err != nil {
		t.Errorf("a comment between statements counted: %v", err)
	}
}

func TestByteOrderMarks(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("COUNT 'é'")
	for _, text := range []string{wide, "\uFEFFCOUNT 'é'"} {
		if all, err := readAll(strings.NewReader(text)); err != nil || dump(all) != `[Count{Phrase:"é"}]` {
			t.Errorf("%q: %s, %v", text, dump(all), err)
		}
	}
}

// trace writes out a tree with the place and text of each of its positions.
func trace(s Statement) string {
	out := dump([]Statement{s})
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[Pos]():
			pos := *(*Pos)(v.Addr().UnsafePointer())
			e := pos.Errorf("")
			out += fmt.Sprintf(" %d:%d %q", e.Line, e.Column, pos.Text())
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				walk(v.Field(i))
			}
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && !v.IsNil():
			walk(v.Elem())
		}
	}
	walk(reflect.ValueOf(s))
	return out
}

// checkReuse demands that a Reader gives what Parse does, for text and a variant of its shape.
func checkReuse(t *testing.T, text string) {
	script := " " + regexp.MustCompile(`"[^"]*"|[(,]`).ReplaceAllStringFunc(text, func(s string) string {
		return "\n " + strings.Replace(s, `"`, `"é`, 1)
	}) + "\n;" + text
	all, failure := Parse("", script)
	r := NewReader("", strings.NewReader(script))
	for _, want := range all {
		if got, err := r.Next(); err != nil {
			t.Fatal(err)
		} else if trace(got) != trace(want) {
			t.Fatalf("got %s\nwant %s", trace(got), trace(want))
		}
	}
	var err error
	for err == nil {
		_, err = r.Next()
	}
	if want := cmp.Or(failure, io.EOF); firstLine(err) != firstLine(want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func firstLine(err error) string { return strings.SplitN(err.Error(), "\n", 2)[0] }

func TestTreesAreReused(t *testing.T) {
	r := NewReader("", strings.NewReader(`COUNT "a"+"b";
  COUNT 'it''s' + "c";`))
	first, _ := r.Next()
	second, err := r.Next()
	if err != nil || first != second || second.(*Count).Phrase.Pos().Text() != `'it''s' + "c"` {
		t.Errorf("got %s, %v", trace(second), err)
	}
}

func TestIncomplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, "-- x": false, "BEGIN; -- x": false, "help count": false, "COUNT “a": false, "FOR x IN y {}": false,
		"BEGIN": true, "BEGIN; COUNT 'a;": true, "FOR x IN y { PRINT x;": true, "COUNT x -- ;": true,
	} {
		if Incomplete(text) != want {
			t.Errorf("Incomplete(%q) = %v", text, !want)
		}
	}
}

// FuzzParse checks that every fault has a position and our own wording, and that the result
// depends neither on how the input is cut up nor on the reuse of trees.
func FuzzParse(f *testing.F) {
	for _, c := range statementCases {
		f.Add(c[0])
	}
	for _, c := range errorCases {
		f.Add(c[0][:min(len(c[0]), 200)])
	}
	outcome := func(all []Statement, err error) string {
		if fault := new(Error); errors.As(err, &fault) {
			return fmt.Sprint(fault.Line, fault.Column, fault.Message)
		}
		return dump(all)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Incomplete(text)
		ParseExpr("", text)
		_, err := Parse("", text)
		if fault := new(Error); err != nil && (!errors.As(err, &fault) || fault.Line < 1 || strings.HasPrefix(fault.Message, "expected something")) {
			t.Fatal(err)
		}
		// The leading blank keeps the first bytes from being taken for a byte-order mark.
		whole := outcome(Parse("", " "+text))
		if cut := outcome(readAll(iotest.OneByteReader(strings.NewReader(" " + text)))); cut != whole {
			t.Fatalf("whole: %s\ncut up: %s", whole, cut)
		}
		checkReuse(t, text)
	})
}

func BenchmarkCountScript(b *testing.B) {
	var script strings.Builder
	for i := range b.N {
		fmt.Fprintf(&script, "COUNT \"a%d b\";\n", i)
	}
	r := NewReader("", strings.NewReader(script.String()))
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N {
		if _, err := r.Next(); err != nil {
			b.Fatal(err)
		}
	}
}
