package text

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"
)

// An input supplies a source's decoded bytes.
type input interface {
	// fill appends to buf until it holds want bytes, the source ends (io.EOF)
	// or nothing more is ready (idle). If patient, it waits for a first byte.
	fill(buf []byte, want int, patient bool) (_ []byte, idle bool, err error)
	io.Closer
}

func (s Source) input(ctx context.Context, m *meter) (input, error) {
	if s.isString && s.Encoding == "" { // skip the decoder's buffers
		if m.hash != nil {
			io.WriteString(m.hash, s.text)
		}
		text := strings.TrimPrefix(s.text, "\uFEFF")
		m.content.Store(int64(len(s.text)))
		m.stored.Store(int64(len(s.text) - len(text)))
		return steady{io.NopCloser(counter{strings.NewReader(text), &m.stored})}, nil
	}
	if s.Size() >= 0 {
		r, err := s.open(m)
		return steady{r}, err
	}
	p := &pipe{ctx: ctx, pieces: make(chan []byte, pipePieces), free: make(chan []byte, pipePieces+2)}
	go func() {
		defer close(p.pieces)
		p.err = p.pump(s, m)
	}()
	return p, nil
}

// A steady input never has to wait: it is a file on disk or a string.
type steady struct{ io.ReadCloser }

func (s steady) fill(buf []byte, want int, _ bool) (_ []byte, idle bool, err error) {
	for len(buf) < want && err == nil {
		if len(buf) == cap(buf) {
			buf = slices.Grow(buf, min(want-len(buf), max(15*len(buf), 512)))
		}
		var n int
		n, err = s.Read(buf[len(buf):min(want, cap(buf))])
		buf = buf[:len(buf)+n]
	}
	return buf, false, err
}

// A pipe is an input that may block. Its own goroutine does the blocking, so
// that fill can notice a pause or a cancellation.
type pipe struct {
	ctx          context.Context
	pieces, free chan []byte
	err          error // why pieces was closed
}

const (
	pieceSize  = 4096 // the most that the decoder gives at once, and the least that buffered writers send
	pipePieces = 256
	// After a piece or more, the writer is probably a program in full flow,
	// and a block waits for it: pipePause at a time, pipeDelay in all.
	pipePause = 10 * time.Millisecond
	pipeDelay = 250 * time.Millisecond
)

// pump reads s into pieces, and returns io.EOF or what else stopped it.
func (p *pipe) pump(s Source, m *meter) error {
	r, err := s.open(m)
	if err != nil {
		return err
	}
	defer r.Close()
	for err == nil {
		var piece []byte
		select {
		case piece = <-p.free:
		default:
			piece = make([]byte, pieceSize)
		}
		var n int
		n, err = r.Read(piece[:pieceSize])
		select {
		case p.pieces <- piece[:n]:
		case <-p.ctx.Done():
		}
		if p.ctx.Err() != nil {
			return p.ctx.Err()
		}
	}
	return err
}

func (p *pipe) fill(buf []byte, want int, patient bool) (_ []byte, idle bool, err error) {
	start, began := len(buf), time.Now()
	for len(buf) < want {
		var pause <-chan time.Time
		if got := len(buf) - start; len(p.pieces) == 0 && (got > 0 || !patient) {
			if got > 0 && got < pieceSize && patient || time.Since(began) > pipeDelay {
				return buf, true, nil
			}
			pause = time.After(pipePause)
		}
		select {
		case piece, ok := <-p.pieces:
			if !ok {
				return buf, false, p.err
			}
			if len(buf) == start {
				began = time.Now()
			}
			buf = append(buf, piece...)
			p.free <- piece
		case <-pause:
			if len(p.pieces) == 0 {
				return buf, true, nil
			}
		case <-p.ctx.Done():
			return buf, false, p.ctx.Err()
		}
	}
	return buf, false, nil
}

// Close does nothing: the pump closes the source when it ends or is cancelled.
func (p *pipe) Close() error { return nil }
