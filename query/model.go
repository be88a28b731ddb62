package query

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
)

// A model expression evaluates to a models.Spec, which is built anew on each
// snapshot. A spec may leave its corpus open until it is used.

const (
	maxModelParts  = 256 // in a mixture, at every depth together
	maxOptionBytes = 16 << 10
)

// model returns the model that IN and USING choose, in the statement's snapshot.
func (r *run) model(scope syntax.Scope) (*models.Model, error) {
	spec, err := r.chooseModel(scope)
	if err != nil {
		return nil, err
	}
	m, err := r.build(spec)
	return m, at(scope.Using, err)
}

func (r *run) build(spec models.Spec) (*models.Model, error) {
	v, err := r.snapshot()
	if err != nil {
		return nil, err
	}
	return v.build(spec)
}

func (r *run) chooseModel(scope syntax.Scope) (spec models.Spec, err error) {
	corpus := r.defaultCorpus
	if scope.In != nil {
		c, err := r.corpus(scope.In)
		if err != nil {
			return spec, err
		}
		corpus = c.Name()
	}
	if scope.Using != nil {
		if spec, err = r.spec(scope.Using); err != nil {
			return spec, err
		}
		if spec = over(corpus, spec); scope.In != nil && !counts(corpus, spec) {
			return spec, scope.In.Pos().Errorf("IN has no effect, since %v does not take its counts from %s", spec, corpus).WithHint("leave out IN")
		}
		return spec, nil
	}
	if r.defaultModel != nil {
		if spec = over(corpus, *r.defaultModel); scope.In == nil || counts(corpus, spec) {
			return spec, nil
		}
	}
	return models.Spec{Kind: "kn", Corpus: corpus}, nil
}

// over fills in a corpus wherever a spec leaves it open.
func over(corpus string, spec models.Spec) models.Spec {
	if spec.Corpus == "" && len(spec.Parts) == 0 {
		spec.Corpus = corpus
	}
	spec.Parts = slices.Clone(spec.Parts)
	for i, part := range spec.Parts {
		spec.Parts[i] = over(corpus, part)
	}
	return spec
}

// counts reports whether any part of a spec names a corpus.
func counts(corpus string, spec models.Spec) bool {
	return spec.Corpus == corpus || slices.ContainsFunc(spec.Parts, func(part models.Spec) bool { return counts(corpus, part) })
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

func isModel(v any) bool {
	switch v.(type) {
	case models.Spec, blend:
		return true
	}
	return false
}

// spec evaluates to a model.
func (r *run) spec(e syntax.Expr) (models.Spec, error) {
	v, err := r.value(e)
	if err != nil {
		return models.Spec{}, err
	}
	return toSpec(e, v)
}

func toSpec(e syntax.Expr, v any) (models.Spec, error) {
	switch v := asTyped(v).(type) {
	case models.Spec:
		return v, nil
	case blend:
		return models.Spec(v), nil
	}
	return models.Spec{}, e.Pos().Errorf("expected a model, such as kn(), not %s", describe(v))
}

// storedModel is the last resort for a word that is none of the names known.
func (r *run) storedModel(e *syntax.Ident) (any, error) {
	v, err := r.snapshot()
	if err != nil {
		return nil, err
	}
	stored, err := v.Artefacts()
	if err != nil {
		return nil, err
	}
	fault := e.Pos().Errorf("there is no variable or model named %q", e.Name).WithHint("if it is text, put it in quotes")
	if _, isKind := models.Kinds()[strings.ToLower(e.Name)]; isKind {
		return nil, fault.WithHint("did you mean " + e.Name + "()?")
	}
	if _, err := v.Corpus(e.Name); err == nil {
		return nil, fault.WithHint("it is a corpus; for a model of it, write kn(" + e.Name + ")")
	}
	return nil, fault.Suggest(e.Name, append(r.names(), stored...))
}

// modelCall evaluates kind(corpus, option=value) or mix(model, model, option=value).
func (r *run) modelCall(e *syntax.Call) (_ any, err error) {
	kinds := models.Kinds()
	options, ok := kinds[e.Func]
	if !ok {
		known := slices.Sorted(maps.Keys(kinds))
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
	for _, o := range e.Options {
		if !slices.Contains(options, o.Name) {
			return nil, unknown(o.Pos(), "option of "+e.Func, o.Name, options)
		}
		if err := r.setOption(&spec, o); err != nil {
			return nil, err
		}
	}
	return spec, nil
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

func (r *run) tuned(e *syntax.Tuned) (any, error) {
	return nil, at(e, errors.ErrUnsupported)
}
