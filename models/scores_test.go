package models_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store/text"
)

func scoresOf(t *testing.T, corpus, contents string) models.Spec {
	path := filepath.Join(t.TempDir(), "x.scores")
	check(os.WriteFile(path, []byte(contents), 0o666))
	return spec("scores", corpus, "file", path)
}

func TestMixturesKeepOutsideScores(t *testing.T) {
	w := newWorld(t, 2).add("a", "a b").add("b", "x y z")
	a, b := spec("kn", "a"), spec("kn", "b")
	const file = "a 0.1\nx 0.1\nnew 0.1\n</s> 0.1\n"
	named, open := scoresOf(t, "a", file), scoresOf(t, "", file)
	for _, s := range []models.Spec{
		mix(0, b, named), mix(1, named, b), bySentence(mix(0, b, named)), mix(0, b, mix(0, a, named)),
		mix(0, b, scoresOf(t, "a", "a 0.1\n<unk> 0.1\n<unk> 0.1\n</s> 0.1\n")),
		mix(0, b, open), mix(1, open, a), mix(0, b, mix(0.5, open, open)), mix(0, b, mix(0, a, open)),
	} {
		for _, s := range []models.Spec{s, w.build(s).Spec()} {
			if got := must(w.build(s).Score(ctx, "a x new")).Log10; !near(got, -4) {
				t.Errorf("%v gives %v", s, got)
			}
		}
	}
	if _, err := w.build(mix(0, b, named)).Score(ctx, "a y new"); err == nil {
		t.Error("y took the score of x")
	}
	for _, s := range []models.Spec{open, mix(0.5, open, open)} {
		if _, err := models.Build(w.snapshot, s); err == nil {
			t.Errorf("%v was built without a vocabulary", s)
		}
	}
}

func TestOutsideScoresFollowRecords(t *testing.T) {
	w := newWorld(t, 2).add("a", "the new company")
	m := w.build(scoresOf(t, "a", "the 0.1\nnew 1\n</s> 1\nthe 0.01\ncompany 1\n</s> 1\nthe 0.001\nnew 1\n</s> 1\n"))
	for range 2 { // the second must not go on from where the first stopped
		if got := must(m.Score(ctx, "the new")).Log10; !near(got, -1) {
			t.Errorf("the first line gives %v", got)
		}
	}
	must(m.Score(ctx, "the new\nthe company"))
	if got := must(m.Score(ctx, "the new")).Log10; !near(got, -1) {
		t.Errorf("after stopping before an equal line, the first gives %v", got)
	}
	sum := 0.0
	must(m.Read(ctx, models.ReadOptions{Records: true}, []text.Source{text.String("the new\n\nthe company\nthe new")}, func(blocks []*models.Scored) error {
		for _, b := range blocks {
			sum += b.Sum().Log10
		}
		return nil
	}))
	if math.Abs(sum+6) > 1e-9 {
		t.Errorf("the records give %v", sum)
	}
}
