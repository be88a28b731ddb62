package arpa

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"
)

// inOrder passes jobs through three stages. One goroutine fills them, until fill
// returns io.EOF; threads work on them; and one uses them in their first order.
// A job is then filled again, so there are never more than a few for each thread.
func inOrder[J any](ctx context.Context, threads int, fill func(*J) error, work func(*J), use func(*J) error) error {
	type slot struct {
		job  J
		done chan struct{}
	}
	slots := 2*threads + 2
	free, todo, queue := make(chan *slot, slots), make(chan *slot, slots), make(chan *slot, slots)
	for range slots {
		free <- &slot{done: make(chan struct{}, 1)}
	}
	group, ctx := errgroup.WithContext(ctx)
	var unfilled error // it waits its turn, behind any fault in an earlier job
	group.Go(func() error {
		defer close(queue)
		defer close(todo)
		for unfilled == nil {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case s := <-free:
				if unfilled = fill(&s.job); unfilled == nil {
					todo <- s
					queue <- s
				}
			}
		}
		return nil
	})
	for range threads {
		group.Go(func() error {
			for s := range todo {
				work(&s.job)
				s.done <- struct{}{}
			}
			return nil
		})
	}
	group.Go(func() error {
		for s := range queue {
			<-s.done
			if err := use(&s.job); err != nil {
				return err
			}
			free <- s
		}
		return nil
	})
	if err := group.Wait(); err != nil || unfilled == io.EOF {
		return err
	}
	return unfilled
}
