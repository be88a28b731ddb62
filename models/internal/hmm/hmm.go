// Package hmm is the family of hidden Markov models.
//
// From tagged text it counts a tagger in the manner of Brants's TnT (2000), which
// ADD and REMOVE update exactly. With the option states it learns a language model
// from plain text by Baum-Welch. docs/tagging.md describes both.
package hmm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
)

// Family returns the family's entry for the table in package models.
func Family() family.Family {
	tagged, plain := []string{"word", "tag", "features", "order"}, []string{"states", "iterations", "seed", "tokens", "lowercase", "prose"}
	return family.Family{
		Options: slices.Concat(tagged, plain),
		Tunes:   true,
		Train: func(ctx context.Context, job *family.Job) (family.Model, error) {
			if job.Has("states") {
				if i := slices.IndexFunc(tagged, job.Has); i >= 0 {
					return nil, fmt.Errorf("%s= is for tagged text, and states= for plain text; leave one out", tagged[i])
				}
				return trainHidden(ctx, job)
			}
			if i := slices.IndexFunc(plain, job.Has); i >= 0 {
				return nil, fmt.Errorf("%s= is for learning from plain text, which needs states= too", plain[i])
			}
			if len(job.HeldOut) > 0 {
				return nil, errors.New("an hmm of tagged text is counted, and has nothing to tune; leave out TUNED ON")
			}
			return trainCounted(ctx, job)
		},
		Decode: func(d *family.Decoder) (family.Model, error) {
			if d.Bool() {
				return decodeHidden(d), d.Err()
			}
			return decodeCounted(d), d.Err()
		},
	}
}
