package changes

import (
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store/text"
)

func TestLooksUnsplit(t *testing.T) {
	for sentence, want := range map[string]bool{
		"It was late.": true, "Well, no": true, "吾輩は猫である名前はまだ無いどこで生れたか": true,
		"it was late .": false, "mr. smith left the u.s.": false, "it cost 1,000 , or 3.": false, "吾輩 は 猫": false,
	} {
		if got := looksUnsplit(text.Rules{Tokens: text.Spaces}, strings.Fields(sentence)); got != want {
			t.Errorf("%q: got %t", sentence, got)
		}
	}
}
