package text

import (
	"errors"
	"strings"
	"testing"
)

func TestRecordLimitFollowsMemory(t *testing.T) {
	long := strings.Repeat("word ", 300_000)
	read := func(name, content string, memory int64) (tokens int, err error) {
		_, err = Read(t.Context(), Rules{}, []Source{Stream(name, strings.NewReader(content))}, Options{Memory: memory}, func(b *Block) error {
			tokens += len(b.Tokens)
			return nil
		})
		return tokens, err
	}
	for name, content := range map[string]string{
		"a.jsonl": `{"text": "a"}` + strings.Repeat("\n"+`{"text": "`+long+`"}`, 3),
		"a.csv":   "text" + strings.Repeat("\n"+long, 3) + "\na",
	} {
		_, err := read(name, content, 1<<20)
		if _, ok := errors.AsType[*TooLongError](err); !ok || !strings.Contains(err.Error(), "line 2: a line or record runs past 1 MiB") {
			t.Errorf("%s in little memory: %v", name, err)
		}
		if tokens, err := read(name, content, 4<<20); err != nil || tokens != 3*300_002+3 {
			t.Errorf("%s in more: %d tokens, %v", name, tokens, err)
		}
	}
	if tokens, err := read("a.txt", long+long, 1<<20); err != nil || tokens != 600_002 {
		t.Errorf("a plain line: %d tokens, %v", tokens, err)
	}
}
