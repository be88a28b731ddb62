package main

// build times the way from text to a queryable model, and sizes the result.
func (b *bench) build() error {
	var ours []sample
	theirs := make([][]sample, len(layouts))
	for range b.runs {
		s, err := b.buildStore(mainStore, trainFile)()
		if err != nil {
			return err
		}
		ours, b.built = append(ours, s), true
		costs, err := b.buildKenLM(layouts...)
		if err != nil {
			return err
		}
		for i, cost := range costs {
			theirs[i] = append(theirs[i], cost)
		}
	}
	for i, layout := range layouts {
		b.compare(buildMeasure, timing(ours), "lmplz + build_binary "+layout, timing(theirs[i]))
		if err := b.compareSizes(sizeMeasure, mainStore, "KenLM "+layout, b.model+"."+layout); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) compareSizes(measure, store, baseline, other string) error {
	ours, err := b.diskUse(store)
	if err != nil {
		return err
	}
	theirs, err := b.diskUse(other)
	if err == nil {
		b.compare(measure, size(ours), baseline, size(theirs))
	}
	return err
}
