package arpa_test

import (
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/models/internal/trial"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// toolkit returns a way to run the programs in the folder that a variable names.
func toolkit(t *testing.T, variable string) func(input, program string, args ...string) (string, error) {
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skipf("set %s to the folder of that toolkit's programs", variable)
	}
	return func(input, program string, args ...string) (string, error) {
		cmd := exec.Command(must(exec.LookPath(filepath.Join(dir, program))), args...)
		cmd.Stdin, cmd.Dir = strings.NewReader(input), t.TempDir()
		out, err := cmd.Output()
		return string(out), err
	}
}

func content(path string) string {
	r := must(text.File(path).Open())
	defer r.Close()
	return string(must(io.ReadAll(r)))
}

func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "m.arpa")
	check(os.WriteFile(path, []byte(content), 0o666))
	return path
}

var kenlmScore = regexp.MustCompile(`=\d+ \d+ (\S+)\t`)

// checkScores compares each word's score with the output of KenLM's query.
func checkScores(t *testing.T, m *models.Model, lines, output string) {
	t.Helper()
	theirs := kenlmScore.FindAllStringSubmatch(output, -1)
	must(m.Read(ctx, models.ReadOptions{}, []text.Source{text.String(lines)}, func(blocks []*models.Scored) error {
		for _, b := range blocks {
			for i, p := range b.Predictions {
				if b.Tokens[i] > models.Begin {
					if want := must(strconv.ParseFloat(theirs[0][1], 64)); !(math.Abs(p.Log10()-want) < 1e-4) && (p.Prob > 0 || want > -90) {
						t.Fatalf("%v: %q has %v, but %v in KenLM", m.Spec(), b.Word(i), p.Log10(), want)
					}
					theirs = theirs[1:]
				}
			}
		}
		return nil
	}))
	if len(theirs) > 0 {
		t.Fatalf("KenLM scored %d more words", len(theirs))
	}
}

func TestSamples(t *testing.T) {
	for _, path := range append(trial.Data(t, "samples/*.arpa"), trial.Data(t, "samples/*.lm*")...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			w := newWorld(t, 1)
			must(arpa.Import(ctx, w.db, store.ModelImport{Name: "m"}, text.File(path)))
			check(w.snapshot().Check(ctx))
			m := w.build(models.Named("m"))
			ours := export(m, arpa.Pruning{})
			file := readStrictly(t, ours)
			original := readLeniently(content(path))

			var lines string
			vocabulary, unmarked := file.words(), strings.NewReplacer("<s>", "", "</s>", "")
			for _, g := range file.ngrams() {
				words := slices.Concat(strings.Fields(g), w.sentence(1, vocabulary))
				for i := max(0, len(words)-2); i < len(words); i++ {
					if want, _ := original.prob(words[:i], words[i]); words[i] != "<s>" && !near(prob(m, words[:i], words[i]), want, 1e-12) {
						t.Fatalf("%q has %v; want %v", words[:i+1], prob(m, words[:i], words[i]), want)
					}
				}
				lines += unmarked.Replace(strings.Join(slices.Concat(w.sentence(w.IntN(2), vocabulary), words), " ")) + " unheard\n"
			}
			kenlm := toolkit(t, "GRAMDB_KENLM")
			checkScores(t, m, lines, must(kenlm(lines, "query", "-v", "word", tempFile(t, ours))))
			if output, err := kenlm(lines, "query", "-v", "word", tempFile(t, content(path))); err == nil {
				checkScores(t, m, lines, output)
			} else if strings.Contains(path, "kenlm") {
				t.Fatal(err)
			} else {
				t.Log("KenLM cannot load the original")
			}
		})
	}
}

// book returns real text to count, and some to score.
func book(t *testing.T) (train, test string) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Skip("the text is found with the go command:", err)
	}
	for i, line := range strings.Split(content(filepath.Join(strings.TrimSpace(string(root)), "src", "testdata", "Isaac.Newton-Opticks.txt")), "\n")[:3000] {
		if line = strings.TrimSpace(line); line != "" && i%10 == 0 {
			test += line + "\n"
		} else if line != "" {
			train += line + "\n"
		}
	}
	return train, test
}

// eachExport visits files of every shape that we write.
func eachExport(t *testing.T, visit func(m *models.Model, path, test string)) {
	train, test := book(t)
	w := newWorld(t, 1)
	w.add("main", 4, train)
	must(w.db.Add(ctx, store.Update{Corpus: "exact", Settings: store.Settings{Order: 3, Rules: text.Rules{Tokens: text.Exact}}}, text.String("of\vthe\u00a0Rays <unk> of\n"+test)))
	kn := kind("kn", "main", 4)
	for _, c := range []struct {
		models.Spec
		arpa.Pruning
	}{
		{Spec: kn}, {Spec: kind("katz", "main", 3)}, {Spec: kind("kn", "main", 1)}, {Spec: mix(0.8, kn, kind("wb", "exact", 3))},
		{kn, arpa.Pruning{Entropy: 1e-5}}, {kn, arpa.Pruning{Counts: []uint64{0, 1e6}}}, {kn, arpa.Pruning{Vocabulary: strings.Fields("of the Rays")}},
	} {
		file := export(w.build(c.Spec), c.Pruning)
		visit(w.load("m", file), tempFile(t, file), test)
	}
}

func TestKenLMLoadsExports(t *testing.T) {
	kenlm := toolkit(t, "GRAMDB_KENLM")
	eachExport(t, func(m *models.Model, path, test string) {
		checkScores(t, m, test, must(kenlm(test, "query", "-v", "word", path)))
		must(kenlm("", "build_binary", "-S", "50M", "trie", path, path+".trie"))
		checkScores(t, m, test, must(kenlm(test, "query", "-v", "word", path+".trie")))
	})
}

func TestIRSTLMLoadsExports(t *testing.T) {
	irstlm := toolkit(t, "GRAMDB_IRSTLM")
	eachExport(t, func(m *models.Model, path, test string) {
		// It scores unknown words its own way, so only lines without them will do.
		var known string
		for line := range strings.Lines(test + "of the Rays of the\n") {
			if must(m.Score(ctx, line)).OOV == 0 {
				known += "<s> " + strings.TrimSpace(line) + " </s>\n"
			}
		}
		output := must(irstlm("", "compile-lm", path, "--eval="+tempFile(t, known)))
		theirs := must(strconv.ParseFloat(regexp.MustCompile(` PP=(\S+)`).FindStringSubmatch(output)[1], 64))
		if ours := must(m.Score(ctx, known)).Perplexity(); math.Abs(ours-theirs) > 0.006 { // it prints two decimals
			t.Errorf("the perplexity is %v, but %v in IRSTLM", ours, theirs)
		}
	})
}

func TestPennTreebankBothWaysWithKenLM(t *testing.T) {
	kenlm := toolkit(t, "GRAMDB_KENLM")
	rename := strings.NewReplacer("<unk>", "<rare>")
	train, test := rename.Replace(content(trial.Data(t, "ptb/*train*")[0])), rename.Replace(content(trial.Data(t, "ptb/*test*")[0]))
	w := newWorld(t, 1)
	w.add("main", 5, train)
	m := w.build(models.Spec{Kind: "kn"})
	checkScores(t, m, test, must(kenlm(test, "query", "-v", "word", tempFile(t, export(m, arpa.Pruning{})))))
	theirs := must(kenlm(train, "lmplz", "-o", "5", "-S", "200M", "-T", "./"))
	checkScores(t, w.load("m", theirs), test, must(kenlm(test, "query", "-v", "word", tempFile(t, theirs))))
}
