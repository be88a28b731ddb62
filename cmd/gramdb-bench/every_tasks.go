package main

import (
	"bufio"
	"context"
	"errors"
	"os"

	"github.com/gramdb/gramdb/store"
)

// A task is a statement or a command that the every suite times. Each $name in
// it is one of the operands.
type task struct {
	name string // begins with a topic of HELP, or with a command
	many int    // how many operands a trial goes through; by default one

	// statement runs through every interface, though a server refuses FILE. Beside
	// a command it is Go's way to the same answer.
	statement string
	command   string // arguments of gramdb
	endpoint  string // of the server, which takes $file to do what the command does
	call      func(ctx context.Context, db *store.DB, o operands) error

	// setup and undo are statements that run untimed around a trial, once for each
	// operand, so that every trial meets the same counts.
	setup, undo string
	writes      bool
	whole       bool // reads all the store, and so is expected to grow with it
}

// The usual numbers of operands, chosen so that a trial takes tens of milliseconds.
const (
	quick = 200
	slow  = 10
	heavy = 2
)

// takeBack undoes whatever brought the counts of $file, which the history may not show.
const takeBack = "REMOVE FILE $file FORCE"

// tasks has a row for every statement, clause and command; a test sees to that.
var tasks = []task{
	{name: "COUNT", many: quick, statement: "COUNT $phrase"},
	{name: "PROB", many: quick, statement: "PROB $word GIVEN $context"},
	{name: "BACKOFF", many: quick, statement: "BACKOFF $word GIVEN $context"},
	{name: "SCORE", many: quick, statement: "SCORE $sentence"},
	{name: "SCORE BY WORD", many: slow, statement: "SCORE $sentence BY WORD"},
	{name: "PERPLEXITY", many: quick, statement: "PERPLEXITY $sentence"},
	{name: "PERPLEXITY FILE", statement: "PERPLEXITY FILE $file"},
	{name: "NEXT", many: slow, statement: "NEXT $context"},
	{name: "NEXT PREFIX", many: slow, statement: "NEXT $context PREFIX $initial"},
	{name: "ENTROPY", many: slow, statement: "ENTROPY GIVEN $context"},
	{name: "CHOOSE", many: quick, statement: "CHOOSE $choice"},
	{name: "GENERATE", many: slow, statement: "GENERATE FROM $context LENGTH 20 SEED 1"},
	{name: "SEGMENT", many: slow, statement: "SEGMENT $unspaced"},
	{name: "FIND", many: slow, statement: "FIND $gap LIMIT 20"},
	{name: "COLLOCATES", many: heavy, statement: "COLLOCATES $longest WINDOW 2 LIMIT 20"},
	{name: "KEYNESS", many: heavy, statement: "KEYNESS main AGAINST other LIMIT 20"},
	{name: "TAG", many: slow, statement: "TAG $sentence USING tagger"},
	{name: "EVALUATE", many: heavy, statement: "EVALUATE tagger ON $tagged"},
	{name: "PARSE", many: slow, statement: "PARSE $leaves USING grammar"},
	{name: "SHOW CORPORA", many: slow, statement: "SHOW CORPORA"},
	{name: "SHOW MODELS", many: slow, statement: "SHOW MODELS"},
	{name: "SHOW HISTORY", many: slow, statement: "SHOW HISTORY"},
	{name: "SHOW STATS", many: slow, statement: "SHOW STATS"},
	{name: "HELP", many: slow, statement: "HELP"},
	{name: "LET", many: quick, statement: "LET n = (COUNT $phrase)"},
	{name: "PRINT", many: quick, statement: "PRINT length($sentence) / 2"},
	{name: "ASSERT", many: quick, statement: "ASSERT (COUNT $word) >= (COUNT $phrase)"},
	{name: "FOR", statement: "FOR line IN FILE $file { SCORE line; }"},
	{name: "USE", many: quick, statement: "USE kn(order=2); PROB $word GIVEN $context"},
	{name: "USING katz", many: quick, statement: "PROB $word GIVEN $context USING katz()"},
	{name: "USING a mixture", many: quick, statement: "PROB $word GIVEN $context USING mix(kn(main), kn(other))"},
	{name: "TUNED ON", statement: "SHOW mix(kn(main), kn(other)) TUNED ON FILE $file"},
	{name: "WHERE", many: heavy, statement: "NEXT $context WHERE length(word) != 3"},
	{name: "ORDER BY", statement: "SCORE FILE $file ORDER BY log10 LIMIT 20"},
	{name: "LIMIT", many: heavy, statement: `FIND "*" LIMIT 20`},

	{name: "ADD", many: heavy, writes: true, statement: "ADD $sentence", undo: "REMOVE $sentence"},
	{name: "REMOVE", many: heavy, writes: true, statement: "REMOVE $sentence", setup: "ADD $sentence"},
	{name: "BEGIN", many: heavy, writes: true, statement: "BEGIN; COUNT $phrase; COMMIT"},
	{name: "COMMIT", many: heavy, writes: true, statement: "BEGIN; ADD $sentence; REMOVE $sentence; COMMIT"},
	{name: "ROLLBACK", many: heavy, writes: true, statement: "BEGIN; ADD $sentence; ROLLBACK"},
	{name: "CREATE", many: heavy, writes: true, statement: "CREATE CORPUS $name", undo: "DROP CORPUS $name"},
	{name: "DROP", many: heavy, writes: true, statement: "DROP CORPUS $name", setup: "ADD $sentence TO $name"},
	{name: "MERGE", many: heavy, writes: true, statement: "MERGE other INTO main", undo: takeBack},
	{name: "SAVE", many: heavy, writes: true, statement: "LET saved = kn(order=2); SAVE MODEL saved"},
	{name: "TRAIN", many: heavy, writes: true, statement: "TRAIN $name = hmm(word=1, tag=2) ON $tagged", undo: "DROP MODEL $name"},

	{name: "query", command: "query $db -f $script"},
	{name: "score", command: "score $db $file --output json", statement: "SCORE FILE $file", endpoint: "score"},
	{name: "score --words", command: "score $db $few --words --output json"},
	{name: "filter", command: "filter $db $file --max-perplexity 500"},
	{name: "tag", command: "tag $db $few --using tagger --output json", statement: "FOR line IN FILE $few { TAG line USING tagger; }"},
	{name: "serve", command: "serve $db"},
	{name: "info", command: "info $db"},
	{name: "export", command: "export $db --format arpa --using kn(order=2) --to $new", whole: true},
	{name: "check", command: "check $db", call: check, whole: true},
	{name: "backup", command: "backup $db $new", call: backup, whole: true},
	{name: "restore", command: "restore $new $backup", call: restore, whole: true},
	{name: "blocks plan", command: "blocks plan $db"},
	{name: "blocks map", command: "blocks map $file --order $order --tokens $tokens"},
	{name: "blocks reduce", command: "blocks reduce $mapped"},
	{name: "version", command: "version"},
	{name: "help", command: "help"},
	{name: "completion", command: "completion bash"},

	{name: "add", writes: true, command: "add $db $file --output json", statement: "ADD FILE $file", endpoint: "add", undo: takeBack},
	{name: "remove", writes: true, command: "remove $db $file --output json", statement: "REMOVE FILE $file", endpoint: "remove", setup: "ADD FILE $file"},
	{name: "merge", writes: true, command: "merge $db $db --corpus other --into main --output json", statement: "MERGE other INTO main", undo: takeBack},
	{name: "import", writes: true, command: "import $db $name $counts --format counts", undo: "DROP CORPUS $name"},
	{name: "blocks load", writes: true, command: "blocks load $db $reduced --corpus $name", undo: "DROP CORPUS $name"},
	{name: "compact", writes: true, command: "compact $db", call: compact, setup: "ADD $sentence", undo: "REMOVE $sentence", whole: true},
}

func compact(ctx context.Context, db *store.DB, _ operands) error { return db.Compact(ctx) }

func check(ctx context.Context, db *store.DB, _ operands) error {
	snapshot, err := db.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	return snapshot.Check(ctx)
}

func backup(ctx context.Context, db *store.DB, o operands) error {
	snapshot, err := db.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	return writeFile(o["new"], func(w *bufio.Writer) error { return snapshot.Backup(ctx, w) })
}

func restore(ctx context.Context, _ *store.DB, o operands) error {
	f, err := os.Open(o["backup"])
	if err != nil {
		return err
	}
	defer f.Close()
	db, err := store.Open(o["new"], store.Options{Create: true})
	if err != nil {
		return err
	}
	return errors.Join(db.Restore(ctx, f), db.Close())
}
