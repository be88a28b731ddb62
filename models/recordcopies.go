package models

import (
	"slices"

	"github.com/gramdb/gramdb/store/text"
)

// recordCopies keeps the records of a batch's blocks, in memory that the next
// batch uses again.
type recordCopies []recordCopy

type recordCopy struct {
	bytes   []byte
	fields  []text.Field
	records []text.Record
}

func (c *recordCopy) size() int64 { return int64(cap(c.bytes) + 48*cap(c.fields) + 112*cap(c.records)) }

// keep returns a copy of the records of a block, and the memory that it takes.
func (cs *recordCopies) keep(block int, records []text.Record) ([]text.Record, int64) {
	size, fields := 0, 0
	for i := range records {
		r := &records[i]
		if size, fields = size+len(r.Raw), fields+len(r.Fields); !startsWith(r.Raw, r.Text) {
			size += len(r.Text)
		}
		for _, f := range r.Fields {
			size += len(f.Value)
		}
	}
	*cs = append(*cs, make(recordCopies, max(0, block+1-len(*cs)))...)
	c := &(*cs)[block]
	*c = recordCopy{slices.Grow(c.bytes[:0], size+1), slices.Grow(c.fields[:0], fields), append(c.records[:0], records...)}
	for i := range c.records {
		r := &c.records[i]
		if raw := c.add(r.Raw); startsWith(r.Raw, r.Text) {
			r.Raw, r.Text = raw, raw[:len(r.Text):len(r.Text)]
		} else {
			r.Raw, r.Text = raw, c.add(r.Text)
		}
		for _, f := range r.Fields {
			f.Value = c.add(f.Value)
			c.fields = append(c.fields, f)
		}
		r.Fields = slices.Clip(c.fields[len(c.fields)-len(r.Fields):])
	}
	return c.records, c.size()
}

func (c *recordCopy) add(b []byte) []byte {
	if b == nil {
		return nil
	}
	c.bytes = append(c.bytes, b...)
	return slices.Clip(c.bytes[len(c.bytes)-len(b):])
}

// startsWith reports whether part is the very memory that whole starts with.
func startsWith(whole, part []byte) bool {
	return 0 < len(part) && len(part) <= len(whole) && &part[0] == &whole[0]
}

// trim lets the memory go if there is more than so much.
func (cs *recordCopies) trim(most int64) {
	for i := range *cs {
		most -= (*cs)[i].size()
	}
	if most < 0 {
		*cs = nil
	}
}
