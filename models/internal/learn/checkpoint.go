package learn

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/gramdb/gramdb/models/internal/family"
)

// A checkpoint is the state of a course between epochs. Its file is these fields
// in order, and a CRC-32.
type checkpoint struct {
	path              string
	course            uint64
	epochs, bestEpoch int
	perplexity        float64 // after bestEpoch
	arrays            [][]float32
}

// fingerprint tells apart courses that would give different models.
func (c *Course) fingerprint() uint64 {
	var e family.Encoder
	e.Text(fmt.Sprint(c.job.Kind, c.job.Values, len(c.Text)))
	c.Layer.Encode(&e)
	for _, word := range slices.Concat(c.Text, c.heldOut) {
		e.Uint(uint64(word))
	}
	return xxhash.Sum64(e.Data)
}

func (c *checkpoint) size() (bytes int) {
	for _, array := range c.arrays {
		bytes += 4 * len(array)
	}
	return bytes
}

// save replaces the file in one step, so a run that is killed leaves the old one.
func (c *checkpoint) save() error {
	if c.path == "" {
		return nil
	}
	e := family.Encoder{Data: make([]byte, 0, c.size()+64)}
	e.Uint(c.course)
	e.Int(c.epochs)
	e.Int(c.bestEpoch)
	e.Float(c.perplexity)
	for _, array := range c.arrays {
		e.Float32s(array)
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o777); err != nil {
		return err
	}
	draft := c.path + ".next"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, e.Sealed(), 0o666); err != nil {
		return err
	}
	return os.Rename(draft, c.path)
}

// load changes nothing unless the file is whole and of the same course.
func (c *checkpoint) load() bool {
	data, err := os.ReadFile(c.path)
	if err != nil {
		return false
	}
	d := family.Unseal(data)
	d.Require(d.Uint() == c.course)
	epochs, bestEpoch, perplexity := d.Below(math.MaxInt), d.Below(math.MaxInt), d.Float()
	values := d.Float32s(c.size() / 4)
	if d.End() != nil {
		return false
	}
	c.epochs, c.bestEpoch, c.perplexity = epochs, bestEpoch, perplexity
	for _, array := range c.arrays {
		values = values[copy(array, values):]
	}
	return true
}
