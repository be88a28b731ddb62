package models

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// trainedFormat numbers the layout of a trained model's artefact: this number,
// the options as JSON, the family's own bytes, and a CRC-32 of all that.
const trainedFormat = 1

func pack(name string, options family.Options, m family.Model) (store.Artefact, error) {
	values, err := json.Marshal(options.Values)
	var e family.Encoder
	e.Int(trainedFormat)
	e.Text(string(values))
	m.Encode(&e)
	return store.Artefact{Name: name, Kind: options.Kind, Data: e.Sealed()}, err
}

func unpack(a store.Artefact) (options family.Options, m family.Model, err error) {
	d := family.Unseal(a.Data)
	if format := d.Uint(); d.Err() == nil && format != trainedFormat {
		return options, nil, fmt.Errorf("model %q was trained by a later release; use that, or train it again", a.Name)
	}
	if options.Kind = a.Kind; d.Require(json.Unmarshal([]byte(d.Text()), &options.Values) == nil) {
		m, err = families()[a.Kind].Decode(d)
	}
	if err = cmp.Or(d.Err(), err, d.End()); err != nil {
		return options, nil, fmt.Errorf("cannot read model %q: %w; train it again, or restore a backup", a.Name, err)
	}
	return options, m, nil
}

// buildTrained takes the artefact's name from spec.Corpus, which an alias keeps.
func buildTrained(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	a, err := snapshot.Artefact(spec.Corpus)
	if spec.Name == "" && (err != nil || a.Kind != spec.Kind) {
		return nil, fmt.Errorf("%s must be trained first, and is then used by its name", spec.Kind)
	} else if err != nil {
		return nil, err
	}
	options, trained, err := unpack(a)
	if err != nil {
		return nil, err
	}
	spec.Options = options.Values
	if bounded, ok := trained.(interface{ SetMemory(int64) }); ok {
		bounded.SetMemory(snapshot.DB().Options().Memory)
	}
	e, ok := trained.(family.Estimator)
	if !ok {
		e = speechless{family.NewWords(text.Rules{Tokens: text.Spaces}),
			fmt.Errorf("model %q gives no probabilities to words, since this %s is not a language model", a.Name, a.Kind)}
	}
	m := newModel(snapshot, spec, e)
	m.trained = trained
	return m, nil
}

// speechless is the Estimator of a trained model that is no language model.
type speechless struct {
	*family.Words
	reason error
}

func (s speechless) Vocabulary() Vocabulary                                { return s }
func (s speechless) HasUnknown() (bool, error)                             { return false, s.reason }
func (s speechless) EachWord(string, func([]byte, Word) bool) error        { return s.reason }
func (s speechless) Order() int                                            { return 0 }
func (s speechless) Predictor() family.Predictor                           { return s }
func (s speechless) Predict(context.Context, []Word, []Prediction) error   { return s.reason }
func (s speechless) Explain(context.Context, []Word, Word) ([]Term, error) { return nil, s.reason }

// Parameters returns a trained model's parameters as a table, and no columns for
// any other model.
func (m *Model) Parameters() (columns []string, rows iter.Seq[[]any]) {
	if m.trained == nil {
		return nil, func(func([]any) bool) {}
	}
	return m.trained.Parameters()
}

// Export writes a trained model in a format of its family's.
func (m *Model) Export(ctx context.Context, w io.Writer, format string) error {
	e, ok := m.trained.(family.Exporter)
	if !ok {
		return fmt.Errorf("%v cannot be exported as %s", m.spec, format)
	}
	if !slices.Contains(e.Formats(), format) {
		return fmt.Errorf("%v cannot be exported as %s; its formats are %q", m.spec, format, e.Formats())
	}
	return e.Export(ctx, w, format)
}
