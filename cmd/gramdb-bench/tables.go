package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
)

const (
	countsFile  = "counts.txt"
	importStore = "imported.db"
	jsonlFile   = "test.jsonl"
)

// tables times a count table out of a store and back in, and scoring of JSONL.
func (b *bench) tables() error {
	if err := b.needStore(); err != nil {
		return err
	}
	if err := b.roundTrip(); err != nil {
		return err
	}
	return b.scoreJSONL()
}

func (b *bench) roundTrip() error {
	export := b.ours("export", mainStore, "--format", "counts", "--to", countsFile)
	export.watch = true
	b.say("exporting counts")
	exports, err := turns(b.runs, b.job(export))
	if err != nil {
		return err
	}
	b.compare("export of all counts", timing(exports[0]), "", figure{})
	if err := b.compareHoldings(exports[0], 1<<30, countsFile); err != nil {
		return err
	}
	rows := 0.0
	if err := eachLine(b.path(countsFile), func(string) error { rows++; return nil }); err != nil {
		return err
	}
	for _, memory := range []struct {
		flag  string
		bytes int64
	}{{"1G", 1 << 30}, {"256M", 256 << 20}} {
		b.say("importing them with --memory %s", memory.flag)
		load := b.ours("import", importStore, "main", countsFile, "--format", "counts", "--memory", memory.flag)
		load.watch = true
		imports, err := turns(b.runs, func() (sample, error) {
			if err := os.RemoveAll(b.path(importStore)); err != nil {
				return sample{}, err
			}
			return b.run(load)
		})
		if err != nil {
			return err
		}
		took := timing(imports[0])
		b.compare("import of that table with --memory "+memory.flag, took, "", figure{})
		b.compare("its rows a second", plain(float64(int64(rows/took.Value))), "the target", plain(2e6))
		if err := b.compareHoldings(imports[0], memory.bytes, importStore); err != nil {
			return err
		}
	}
	if err := b.samePerplexity("perplexity of the import", importStore, original, mainStore); err != nil {
		return err
	}
	return errors.Join(os.Remove(b.path(countsFile)), os.RemoveAll(b.path(importStore)))
}

func (b *bench) scoreJSONL() error {
	err := writeFile(b.path(jsonlFile), func(w *bufio.Writer) error {
		var record struct {
			ID   int    `json:"id"`
			Text string `json:"text"`
		}
		encoder := json.NewEncoder(w)
		return eachLine(b.path(testFile), func(line string) error {
			record.ID, record.Text = record.ID+1, line
			return encoder.Encode(record)
		})
	})
	if err != nil {
		return err
	}
	b.say("scoring JSONL")
	s, err := warmTurns(b.runs, b.job(b.ours("score", mainStore, jsonlFile)), b.job(b.ours("score", mainStore, testFile)))
	if err == nil {
		b.compare("score of the test lines as JSONL", timing(s[0]), "plain text", timing(s[1]))
	}
	return err
}
