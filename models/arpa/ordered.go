package arpa

import (
	"cmp"
	"context"
	"io"
)

// inOrder fills jobs until fill returns io.EOF, works on several at once, and uses
// them one at a time in their first order. A job is then filled again.
func inOrder[J any](ctx context.Context, threads int, fill func(*J) error, work func(*J), use func(*J) error) error {
	type slot struct {
		job    J
		failed bool // it was not used, or not without a fault
	}
	free := make(chan *slot, threads+2)
	for range cap(free) {
		free <- new(slot)
	}
	// Each job hands the next its turn, with the first fault so far.
	turn := make(chan error, 1)
	for turn <- nil; ; {
		s := <-free
		if s.failed || ctx.Err() != nil {
			return cmp.Or(<-turn, ctx.Err())
		}
		if err := fill(&s.job); err == io.EOF {
			return <-turn
		} else if err != nil {
			return cmp.Or(<-turn, err)
		}
		mine, next := turn, make(chan error, 1)
		turn = next
		go func() {
			work(&s.job)
			err := <-mine
			if err == nil {
				err = use(&s.job)
			}
			s.failed = err != nil
			free <- s
			next <- err
		}()
	}
}
