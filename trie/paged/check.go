package paged

import (
	"errors"
	"fmt"
)

// CheckIndex verifies an index that may be malformed, and visits each leaf in
// order. The visitor returns the leaf's lowest and highest keys, having made sure
// that those between ascend. A string key that lies outside its page panics.
func CheckIndex[K Key](r Reader, x Index, visit func(leaf []byte) (low, high K, err error)) error {
	if len(x) == 0 {
		return nil
	}
	var previous *K
	var check func(x Index, above link[K]) error
	check = func(x Index, above link[K]) error {
		if len(x) < 2 || x.len() == 0 || len(x) < 2+10*x.len() {
			return errors.New("an index is cut short")
		}
		links := decodeLinks[K](x)
		if above.height <= maxHeight && links[0].first != above.first {
			return fmt.Errorf("page %d does not start where its index says", above.page)
		}
		for _, l := range links {
			if l.height >= above.height { // which also rules out a cycle
				return fmt.Errorf("page %d is too high in its index", l.page)
			}
			page, err := r.Page(l.page)
			if err != nil {
				return err
			}
			if l.height > 0 {
				if err := check(page, l); err != nil {
					return err
				}
				continue
			}
			low, high, err := visit(page)
			if err != nil {
				return err
			}
			if low != l.first || previous != nil && low <= *previous {
				return fmt.Errorf("page %d does not hold the keys that its index says", l.page)
			}
			previous = &high
		}
		return nil
	}
	return check(x, link[K]{height: maxHeight + 1})
}

const maxHeight = 15

// Check verifies that a look-up finds each row that a scan does. Like them, it
// panics on a length that leads outside a page.
func (m Map) Check() error {
	malformed := errors.New("a page of a map is malformed")
	return CheckIndex(m.Pages, m.Index, func(leaf []byte) (low, high string, err error) {
		starts := leaf[len(leaf)-4-4*int(le.Uint32(leaf[len(leaf)-4:])) : len(leaf)-4]
		end := len(leaf) - 4 - len(starts)
		var previous []byte
		l := mapLeaf{rest: leaf[:end:end]}
		for i := 0; len(l.rest) > 0; i++ {
			shared, _, _, _ := longRow(l.rest)
			want := 0
			if i%mapStride == 0 {
				if len(starts) == 0 || int(le.Uint32(starts)) != end-len(l.rest) {
					return "", "", malformed
				}
				starts = starts[4:]
			}
			if l.next(); i%mapStride != 0 {
				want = commonPrefix(previous, string(l.key))
			}
			if i == 0 {
				low = string(l.key)
			}
			if shared != want || i > 0 && string(l.key) <= string(previous) {
				return "", "", malformed
			}
			previous = append(previous[:0], l.key...)
		}
		if end == 0 || len(starts) > 0 {
			return "", "", malformed
		}
		return low, string(previous), nil
	})
}
