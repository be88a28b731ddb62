// Package changes is what the command line and the server both do before and
// after they add or remove text.
package changes

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// CheckDenied fails if a corpus has a setting that the user has turned off in so
// many words, which store.Settings cannot express.
func CheckDenied(db *store.DB, name string, notLowercase, notProse bool) error {
	if !notLowercase && !notProse {
		return nil
	}
	snapshot, err := db.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	corpus, err := snapshot.Corpus(name)
	if _, missing := errors.AsType[*store.NotFoundError](err); missing {
		return nil
	} else if err != nil {
		return err
	}
	var asked string
	switch have := corpus.Settings(); {
	case notLowercase && have.Lowercase:
		asked = "lowercase"
	case notProse && have.Prose:
		asked = "prose"
	default:
		return nil
	}
	return fmt.Errorf("corpus %q was created with %v, and cannot change to %s=false; leave that out, or name a new corpus", corpus.Name(), corpus.Settings(), asked)
}

// Report returns a row for each committed change, and gives notice of the settings of new corpora.
func Report(notice func(string), changes ...store.Change) (columns []string, rows [][]any) {
	columns = []string{"corpus", "sentences", "tokens"}
	for _, c := range changes {
		if c.Created {
			notice(describeCreation(c))
		}
		rows = append(rows, []any{c.Corpus, c.Sentences, c.Tokens})
	}
	if len(changes) == 1 && changes[0].Rows > 0 {
		columns, rows[0] = append(columns, "rows"), append(rows[0], changes[0].Rows)
	}
	return columns, rows
}

func describeCreation(c store.Change) string {
	message := fmt.Sprintf("created corpus %q (%v)", c.Corpus, c.Settings)
	if len(c.First) == 0 {
		return message
	}
	message += "\n  first sentence:"
	for _, token := range c.First {
		if utf8.RuneCountInString(token) > 40 {
			token = fmt.Sprintf("%.40s...", token)
		}
		message += " " + output.Harmless(token)
	}
	if looksUnsplit(c.Settings.Rules, c.First) {
		message += "\n  This text seems not to be split into tokens. To split it, create the corpus with --prose."
	}
	return message
}

// looksUnsplit reports whether white space alone was used to cut a sentence in which
// punctuation clings to words, or whose script is written without spaces.
func looksUnsplit(rules text.Rules, tokens []string) bool {
	if rules.Prose || rules.Tokens != text.Spaces && rules.Tokens != text.Exact {
		return false
	}
	for i, token := range tokens {
		marks := `,;!?"”)。`
		if i == len(tokens)-1 && strings.Count(token, ".") == 1 { // elsewhere, as in "mr." or "u.s.", it abbreviates
			marks += "."
		}
		word := strings.TrimRight(token, marks)
		last, _ := utf8.DecodeLastRuneInString(word)
		spaceless := unicode.In(last, unicode.Han, unicode.Hiragana, unicode.Thai) && utf8.RuneCountInString(word) > 12
		if spaceless || word != token && unicode.IsLetter(last) {
			return true
		}
	}
	return false
}
