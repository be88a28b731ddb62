package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
)

var (
	topicsTable = table{columns: []string{"topic", "purpose", "example"}}
	topicTable  = table{columns: []string{"part", "text"}}
)

// A topic is a statement or a clause, with an example.
type topic struct{ name, purpose, example string }

var topics = []topic{
	{"COUNT", "how often a phrase occurs", `COUNT "of the";`},
	{"FIND", "n-grams that match a pattern", `FIND "the *" LIMIT 5;`},
	{"COLLOCATES", "words that go with a word, or the strongest pairs", `COLLOCATES "strong" WINDOW 2;`},
	{"KEYNESS", "what sets a corpus apart", `KEYNESS news AGAINST web LIMIT 5;`},
	{"PROB", "a word's probability", `PROB "cat" GIVEN "the black";`},
	{"BACKOFF", "how a probability comes about", `BACKOFF "cat" GIVEN "the black";`},
	{"SCORE", "a text's probability", `SCORE "the cat sat" BY WORD;`},
	{"PERPLEXITY", "how well a model fits a text", `PERPLEXITY FILE "test.txt";`},
	{"NEXT", "the likeliest next words", `NEXT "the black" PREFIX "ca";`},
	{"ENTROPY", "how open the next word is", `ENTROPY GIVEN "the black";`},
	{"CHOOSE", "the likeliest alternative", `CHOOSE "over [there|their] now";`},
	{"GENERATE", "text drawn from a model", `GENERATE 3 FROM "the" SEED 1;`},
	{"SEGMENT", "the words of unspaced text", `SEGMENT "thedogwalks";`},
	{"PARSE", "a sentence's likeliest tree", `TRAIN g = pcfg() ON "(S (N a))"; PARSE "a" USING g;`},
	{"SHOW", "what the store holds", `SHOW STATS;`},
	{"ADD", "count text into a corpus", `ADD "the cat sat" TO news;`},
	{"REMOVE", "take text back out", `REMOVE "the cat sat" FROM news;`},
	{"TRAIN", "fit a model and keep it", `TRAIN pos = hmm() ON FILE "tagged.txt";`},
	{"TAG", "each word's likeliest tag", `TAG "time flies" USING pos;`},
	{"EVALUATE", "how well a tagger does", `EVALUATE pos ON FILE "tagged.txt";`},
	{"MERGE", "add one corpus to another", `MERGE web INTO news;`},
	{"CREATE", "make an empty corpus", `CREATE CORPUS names (tokens="chars");`},
	{"DROP", "delete a corpus or a model", `DROP CORPUS names;`},
	{"BEGIN", "start a transaction", `BEGIN; ADD "a cat"; COMMIT;`},
	{"COMMIT", "keep a transaction's changes", `BEGIN; ADD "a cat"; COMMIT;`},
	{"ROLLBACK", "undo a transaction's changes", `BEGIN; ADD "a cat"; ROLLBACK;`},
	{"LET", "name a value or a model", `LET m = 0.7 * kn(news) + 0.3 * kn(web);`},
	{"USE", "set the default corpus or model", `USE kn(order=3);`},
	{"SAVE", "keep a model in the store", `LET m = kn(order=2); SAVE MODEL m;`},
	{"FOR", "repeat for each row or line", `FOR p IN FILE "test.txt" { SCORE p; }`},
	{"PRINT", "show values", `PRINT (COUNT "the") / 2;`},
	{"ASSERT", "stop unless something holds", `ASSERT (COUNT "the") > 0;`},
	{"HELP", "explain a statement or model", `HELP kn;`},
	{"USING", "choose a model", `PROB "cat" USING kn(news, order=2);`},
	{"TUNED ON", "fit a mixture's weights", `USE mix(kn(news), kn(web)) TUNED ON FILE "test.txt";`},
	{"WHERE", "keep some rows", `FIND "the *" WHERE ngram MATCHES "t$";`},
	{"ORDER BY", "sort rows", `SHOW CORPORA ORDER BY tokens DESC;`},
	{"LIMIT", "keep the first rows", `FIND "*" LIMIT 5;`},
}

func (r *run) help(s *syntax.Help, out *result) error {
	t, rows := &topicsTable, [][]any(nil)
	if s.Topic == "" {
		for _, topic := range topics {
			rows = append(rows, []any{topic.name, topic.purpose, topic.example})
		}
	} else if t, rows = &topicTable, explainTopic(string(s.Topic)); rows == nil {
		known := slices.Sorted(maps.Keys(modelKinds()))
		for _, topic := range topics {
			known = append(known, topic.name)
		}
		return s.Pos().Errorf("there is no help on %s", s.Topic).WithHint("HELP alone lists the topics").Suggest(string(s.Topic), known)
	}
	err := out.begin(t)
	for i := 0; err == nil && i < len(rows); i++ {
		err = out.row(rows[i]...)
	}
	return err
}

// explainTopic returns the rows of HELP for a topic, or nil if there is none.
func explainTopic(name string) (rows [][]any) {
	first, _, _ := strings.Cut(name, " ")
	kinds, families := modelKinds(), models.Families()
	for _, topic := range topics {
		if word, _, _ := strings.Cut(topic.name, " "); word != first {
			continue
		}
		rows = [][]any{{"purpose", topic.purpose}}
		if usage := syntax.Usage(first); usage != "" {
			rows = append(rows, []any{"usage", usage})
		}
		if first == "USING" {
			for _, kind := range slices.Sorted(maps.Keys(kinds)) {
				rows = append(rows, []any{"model", kindUsage(kind, kinds[kind])})
			}
		}
		if first == "TRAIN" {
			for _, kind := range slices.Sorted(maps.Keys(families)) {
				rows = append(rows, []any{"model", familyUsage(kind, families[kind])})
			}
		}
		return append(rows, []any{"example", topic.example})
	}
	kind := strings.ToLower(name)
	if options, ok := kinds[kind]; ok {
		return [][]any{{"purpose", "a kind of model, for USING, USE and LET"}, {"usage", kindUsage(kind, options)}}
	}
	if options, ok := families[kind]; ok {
		return [][]any{{"purpose", "a kind of model, for TRAIN"}, {"usage", familyUsage(kind, options)}}
	}
	if kind == "model" || kind == "models" {
		return explainTopic("USING")
	}
	return nil
}

func familyUsage(kind string, options []string) string {
	return kind + "([" + strings.Join(options, "=...] [, ") + "=...])"
}

func kindUsage(kind string, options []string) string {
	usage := kind + "([corpus]"
	if kind == "mix" {
		usage = "mix(model, ... [, weights=[...]]"
	} else if kind == "adapt" {
		usage = "adapt(model"
	}
	for _, option := range options {
		usage += " [, " + option + "=...]"
	}
	return usage + ")"
}
