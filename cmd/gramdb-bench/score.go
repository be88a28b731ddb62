package main

// score times whole commands: over the test text, and for a single word.
func (b *bench) score() error {
	if err := b.needModels(); err != nil {
		return err
	}
	for _, task := range []struct {
		name, level string
		ours        command
	}{
		{"PERPLEXITY of the test file", "summary", b.perplexityOf(mainStore)},
		{"score of each test line", "sentence", b.ours("score", mainStore, testFile)},
	} {
		b.say("%s", task.name)
		jobs := []job{b.job(task.ours)}
		for _, layout := range layouts {
			jobs = append(jobs, b.job(b.kenlmQuery(layout, task.level)))
		}
		s, err := warmTurns(b.runs, jobs...)
		if err != nil {
			return err
		}
		for i, layout := range layouts {
			b.compare(task.name, timing(s[0]), "query -v "+task.level+", "+layout, timing(s[i+1]))
		}
	}
	lines, err := head(b.path(trainFile), 10)
	if err != nil {
		return err
	}
	if err := b.writeLines("ten.txt", lines...); err != nil {
		return err
	}
	if _, err := b.buildStore("ten.db", "ten.txt")(); err != nil {
		return err
	}
	return b.compareProbes("one PROB from a new process", mainStore, "a ten-line store", "ten.db")
}
