package query

import (
	"maps"
	"slices"
	"sync"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
)

const (
	maxModelParts  = 256 // in a mixture, at every depth together
	maxOptionBytes = 16 << 10
)

// modelKinds is made once, since a loop may evaluate a model for each line.
var modelKinds = sync.OnceValue(models.Kinds)

// modelCall evaluates kind(corpus, option=value) or mix(model, model, option=value).
func (r *run) modelCall(e *syntax.Call) (_ any, err error) {
	options, ok := modelKinds()[e.Func]
	if !ok {
		if _, trained := models.Families()[e.Func]; trained {
			return nil, e.Pos().Errorf("%s must be trained first", e.Func).WithHint("write TRAIN name = " + e.Func + `(...) ON FILE "path", and then use the name`)
		}
		known := slices.Sorted(maps.Keys(modelKinds()))
		for _, f := range functions {
			known = append(known, f.name)
		}
		return nil, unknown(e.Pos(), "kind of model or function", e.Func, known)
	}
	spec := models.Spec{Kind: e.Func}
	switch {
	case e.Func == "mix":
		options = append(slices.Clip(options), "weights")
		spec.Parts, err = r.parts(e)
	case e.Func == "adapt" && len(e.Args) != 1:
		err = e.Pos().Errorf("adapt takes one trained rnn, then options by name").WithHint("for example, adapt(r)")
	case e.Func == "adapt":
		spec.Parts, err = r.parts(e)
	case e.Func == "scores" && r.opts.NoFiles:
		err = e.Pos().Errorf("%w", ErrNoFiles)
	case len(e.Args) > 1:
		err = e.Args[1].Pos().Errorf("%s takes one corpus, then options by name", e.Func).WithHint("for example, " + e.Func + "(news, order=3)")
	case len(e.Args) == 1:
		if literal, ok := e.Args[0].(*syntax.Literal); ok {
			if _, isText := literal.Value.(string); !isText {
				return nil, mismatch(literal, e.Func, "a corpus first", literal.Value).WithHint("give options by name, as in kn(order=3)")
			}
		}
		c, err := r.corpus(e.Args[0])
		if err != nil {
			return nil, err
		}
		spec.Corpus = c.Name()
	}
	if err != nil {
		return nil, err
	}
	err = r.setOptions(&spec, e, options)
	return spec, err
}

func (r *run) setOptions(spec *models.Spec, e *syntax.Call, known []string) error {
	for _, o := range e.Options {
		if !slices.Contains(known, o.Name) {
			return unknown(o.Pos(), "option of "+e.Func, o.Name, known)
		}
		if err := r.setOption(spec, o); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) parts(mix *syntax.Call) (parts []models.Spec, _ error) {
	for _, arg := range mix.Args {
		part, err := r.spec(arg)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return nil, mix.Pos().Errorf("mix needs models to mix").WithHint("for example, mix(kn(news), kn(web))")
	}
	return parts, tooManyParts(mix.Pos(), parts)
}

func (r *run) setOption(spec *models.Spec, o *syntax.Option) error {
	v, err := r.value(o.Value)
	if err != nil {
		return err
	}
	setting, ok := toSetting(v)
	if !ok {
		return mismatch(o.Value, o.Name, "a number, text, true, false or a list of those", v)
	}
	if sizeOf(setting) > maxOptionBytes {
		return o.Value.Pos().Errorf("the value of %s is too long for an option", o.Name)
	}
	if spec.Kind != "mix" || o.Name != "weights" {
		if spec.Options == nil {
			spec.Options = map[string]any{}
		}
		spec.Options[o.Name] = setting
		return nil
	}
	list, _ := setting.([]any)
	for _, item := range list {
		if weight, ok := item.(float64); ok {
			spec.Weights = append(spec.Weights, weight)
		}
	}
	if len(spec.Weights) != len(list) || len(list) != len(spec.Parts) {
		return o.Value.Pos().Errorf("weights needs a list of %d numbers, one for each model", len(spec.Parts))
	}
	return nil
}

// toSetting turns a value into one that Spec.Options can hold.
func toSetting(v any) (any, bool) {
	switch v := typed(v).(type) {
	case string, bool:
		return v, true
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			var ok bool
			if list[i], ok = toSetting(item); !ok {
				return nil, false
			}
		}
		return list, true
	}
	return toFloat(v)
}

// A blend is a mixture that is being written out as 0.7 * a + 0.3 * b. Its
// weights need sum to 1 only when it is used.
type blend models.Spec

func (b blend) String() string { return models.Spec(b).String() }

func blendModels(e *syntax.Binary, x, y any) (any, error) {
	if e.Op == syntax.Times && isModel(y) {
		x, y = y, x
	}
	a, weighted := x.(blend)
	if b, ok := y.(blend); ok && weighted && e.Op == syntax.Plus {
		a.Parts, a.Weights = slices.Concat(a.Parts, b.Parts), slices.Concat(a.Weights, b.Weights)
		return a, tooManyParts(e.OpPos, a.Parts)
	}
	factor, ok := toFloat(y)
	if e.Op == syntax.Divide && factor != 0 {
		factor = 1 / factor
	} else if !ok || e.Op != syntax.Times {
		return nil, e.OpPos.Errorf("models can only be weighted and then added").WithHint("write 0.7 * a + 0.3 * b, or mix(a, b) for equal weights")
	}
	if !weighted {
		a = blend{Kind: "mix", Parts: []models.Spec{x.(models.Spec)}, Weights: []float64{1}}
	}
	a.Weights = slices.Clone(a.Weights)
	for i := range a.Weights {
		a.Weights[i] *= factor
	}
	return a, tooManyParts(e.OpPos, a.Parts)
}

func countParts(parts []models.Spec) int {
	n := len(parts)
	for _, part := range parts {
		n += countParts(part.Parts)
	}
	return n
}

func tooManyParts(pos syntax.Pos, parts []models.Spec) error {
	if countParts(parts) > maxModelParts {
		return pos.Errorf("a mixture cannot have more than %d parts in all", maxModelParts)
	}
	return nil
}
