package main

import (
	"errors"
	"os"
)

// arpa times the way from text to an ARPA file and from one to a queryable model,
// and checks that each side reads the other's file as its writer meant it.
func (b *bench) arpa() error {
	const ours, theirs, imported, binary = "gramdb.arpa", "lmplz.arpa", "imported.db", "arpa.trie"
	// fresh is a job that does not pay for the output of an earlier one.
	fresh := func(c command, stale ...string) job {
		return func() (sample, error) {
			for _, name := range stale {
				if err := os.RemoveAll(b.path(name)); err != nil {
					return sample{}, err
				}
			}
			settle()
			b.say("%v", c.args)
			return b.run(c)
		}
	}
	defer func() {
		for _, name := range []string{ours, theirs, imported, binary} {
			os.RemoveAll(b.path(name)) // what is left goes with the folder
		}
	}()
	s, err := turns(b.runs,
		b.buildStore(mainStore, trainFile),
		fresh(b.ours("export", mainStore, "--format", "arpa", "--to", ours), ours),
		fresh(b.lmplz(theirs), theirs),
		fresh(b.ours("import", imported, "m", theirs, "--format", "arpa"), imported),
		fresh(b.theirs("build_binary", "trie", theirs, binary), binary))
	if err != nil {
		return err
	}
	b.built = true
	for run, add := range s[0] {
		s[1][run] = add.then(s[1][run])
	}
	b.compare("text to an ARPA file (add + export)", timing(s[1]), "lmplz", timing(s[2]))
	b.compare("ARPA file to a queryable model", timing(s[3]), "build_binary trie", timing(s[4]))
	return errors.Join(
		b.compareSizes("size of the imported model", imported, "KenLM trie", binary),
		b.agreePerplexity("exported: ", mainStore, ours),
		b.agreeWords("imported: ", imported, binary))
}
