package main

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// An update is the flags and the work that add and remove share.
type update struct {
	*app
	remove      bool
	once, force bool
	corpus      corpusFlags
	input       inputFlags
	output      outputFlag
}

func (u *update) declare(cmd *cobra.Command) {
	cmd.Args, cmd.RunE = expectStoreThenFiles(2, unlimited), u.run
	u.corpus.declare(cmd)
	if u.remove {
		u.input.declare(cmd, tableFormats...)
		u.input.declareYears(cmd)
	} else {
		u.input.declare(cmd)
	}
	u.output.declare(cmd)
}

func (u *update) run(cmd *cobra.Command, args []string) error {
	db, err := u.open(args[0], !u.remove)
	if err != nil {
		return err
	}
	if isModel, err := hasModel(db, u.corpus.name); err != nil {
		return err
	} else if isModel {
		return u.changeModel(cmd, db, args[1:])
	}
	if err := u.corpus.check(cmd, db); err != nil {
		return err
	}
	sources, err := u.input.sources(args[1:])
	if err != nil {
		return err
	}
	apply := db.Add
	if u.remove {
		apply = db.Remove
	}
	change, err := apply(cmd.Context(), store.Update{Corpus: u.corpus.name, Settings: u.corpus.Settings, Once: u.once, Force: u.force}, sources...)
	if err != nil {
		return err
	}
	return u.report(&u.output, change)
}

// report shows committed changes: a row for each, and the settings of new corpora.
func (a *app) report(out *outputFlag, changes ...store.Change) error {
	a.status.clear()
	columns := []string{"corpus", "sentences", "tokens"}
	var rows [][]any
	for _, c := range changes {
		if c.Created {
			a.status.notice(describeCreation(c))
		}
		rows = append(rows, []any{c.Corpus, c.Sentences, c.Tokens})
	}
	if len(changes) == 1 && changes[0].Rows > 0 {
		columns, rows[0] = append(columns, "rows"), append(rows[0], changes[0].Rows)
	}
	if err := out.print(columns, rows...); err != nil {
		return fmt.Errorf("the store was updated, but %w", err)
	}
	return nil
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
