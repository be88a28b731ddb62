package main

// score times whole commands: for a single word, and over the test text. Cold runs
// come last, since they change how the models lie in memory.
func (b *bench) score() error {
	if err := b.needModels(); err != nil {
		return err
	}
	if err := b.scoreOneWord(); err != nil {
		return err
	}
	for _, cache := range caches {
		if !wanted(b.caches, cache) {
			continue
		}
		if err := b.scoreFile(perplexityMeasure, b.perplexityOf(mainStore), "summary", cache); err != nil {
			return err
		}
		if err := b.scoreFile("score of each test line", b.ours("score", mainStore, testFile), "sentence", cache); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) scoreOneWord() error {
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

// scoreFile sets a command beside KenLM's query at a level. A cold run finds its
// model, and only that, out of the page cache.
func (b *bench) scoreFile(measure string, ours command, level, cache string) error {
	prepare, take := func(c command, _ string) job { return b.job(c) }, warmTurns
	if cache == cold {
		prepare, take, measure = b.coldJob, turns, measure+", cold"
	}
	b.say("%s", measure)
	jobs := []job{prepare(ours, mainStore)}
	for _, layout := range layouts {
		jobs = append(jobs, prepare(b.kenlmQuery(layout, level), b.model+"."+layout))
	}
	s, err := take(b.runs, jobs...)
	if err != nil {
		return err
	}
	for i, layout := range layouts {
		b.compare(measure, timing(s[0]), "query -v "+level+", "+layout, timing(s[i+1]))
	}
	return nil
}
