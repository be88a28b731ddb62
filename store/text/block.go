package text

import (
	"fmt"

	"github.com/gramdb/gramdb/trie"
)

// A Block is a run of tokenised input. It and everything it points to are valid
// only during the callback that receives it. The callback may overwrite Tokens
// and Rows.
type Block struct {
	Source int      // index into the sources; a block never spans two
	Words  *Lexicon // the distinct words of this block only
	// Tokens are numbers in Words: Begin, a sentence's words, End, Begin and so
	// on. No sentence is empty. The last may continue in the next block, and a
	// block may have no tokens at all.
	Tokens  []trie.Word
	Records []Record // with Options.Records, and always for weighted input
	Rows    Rows     // of a count table, which has no Tokens; none has a count of 0
	Header  []byte   // in a table's first block, all that precedes its rows, as read
	Read    int64    // bytes of the source on disk consumed so far
	Idle    bool     // no more input was ready: a streaming consumer should answer now
}

// A Record is a line of text or a record of another format.
type Record struct {
	End       int     // its tokens are Tokens[previous End:End]
	Continues bool    // it goes on as the first Record of the next block
	Line      int     // where it begins, counted from 1
	Weight    int64   // how often it occurs: 1 but in weighted input
	Raw       []byte  // as read but in UTF-8, with its line ending if it has one
	Text      []byte  // what was tokenised
	Fields    []Field // its other fields, in order
}

// A Field is a record's JSON member or column.
type Field struct {
	Name  string
	Value []byte
	JSON  bool // Value is JSON as written, not plain text
}

// A LineError reports a bad line or record.
type LineError struct {
	Name string // of the source
	Line int
	Err  error // the cause and its remedy
}

func (e *LineError) Error() string { return fmt.Sprintf("%s, line %d: %v", e.Name, e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }
