package text

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Open returns the content of s, decompressed and decoded to UTF-8 but not
// validated. Errors from reading it name the source.
func (s Source) Open() (io.ReadCloser, error) { return s.open(new(meter)) }

// A meter measures a source as it is read.
type meter struct {
	stored  atomic.Int64 // bytes before decompression
	content atomic.Int64 // and after
	hash    hash.Hash    // of the content, or nil
}

type counter struct {
	io.Reader
	n *atomic.Int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n.Add(int64(n))
	return n, err
}

// An opened source is a chain of readers, some of which need closing.
type opened struct {
	r          io.Reader
	name       string
	compressed bool
	closers    []io.Closer
}

func (s Source) open(m *meter) (io.ReadCloser, error) {
	decoder, err := s.decoder()
	if err != nil {
		return nil, err
	}
	o := &opened{name: s.Name, r: s.stream}
	switch {
	case s.isString:
		o.r = strings.NewReader(s.text)
	case s.stream == nil:
		f, err := os.Open(s.path)
		if err != nil {
			return nil, o.explain(err)
		}
		o.r, o.closers = f, []io.Closer{f}
	}
	buffer := int64(64 << 10)
	if size := s.Size(); size >= 0 {
		buffer = min(buffer, size)
	}
	o.r = bufio.NewReaderSize(counter{o.r, &m.stored}, int(buffer))
	if decompress := decompressor(filepath.Ext(s.Name)); decompress != nil {
		o.compressed = true
		r, err := decompress(o.r.(*bufio.Reader))
		if err != nil {
			o.Close()
			return nil, o.explain(err)
		}
		if closer, ok := r.(io.Closer); ok {
			o.closers = append(o.closers, closer)
		}
		o.r = r
	}
	if m.hash != nil {
		o.r = io.TeeReader(o.r, m.hash)
	}
	o.r = transform.NewReader(counter{o.r, &m.content}, decoder)
	return o, nil
}

func (o *opened) Read(p []byte) (int, error) {
	n, err := o.r.Read(p)
	if err != nil && err != io.EOF {
		err = o.explain(err)
	}
	return n, err
}

func (o *opened) Close() (err error) {
	for _, closer := range o.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}

func (o *opened) explain(err error) error {
	if _, system := errors.AsType[*os.PathError](err); o.compressed && !system {
		if err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		return fmt.Errorf("cannot decompress %s (%w): it is truncated, damaged or not what its suffix says; fetch it again or rename it", o.name, err)
	}
	return readError(o.name, err)
}

// decompressor returns the reader for a file suffix, or nil.
func decompressor(suffix string) func(*bufio.Reader) (io.Reader, error) {
	switch strings.ToLower(suffix) {
	case ".gz":
		return func(r *bufio.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case ".bz2":
		return func(r *bufio.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }
	case ".xz":
		return func(r *bufio.Reader) (io.Reader, error) { return xz.NewReader(bufio.NewReader(&xzEnd{Reader: r})) }
	case ".zst":
		return func(r *bufio.Reader) (io.Reader, error) {
			if _, err := r.Peek(1); err != nil { // zstd takes an empty file for a whole one
				return nil, err
			}
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		}
	}
	return nil
}

// xzEnd demands the magic bytes that end an xz file, before any padding. The
// xz reader misses a cut that falls between two blocks.
type xzEnd struct {
	io.Reader
	last [2]byte
}

func (x *xzEnd) Read(p []byte) (int, error) {
	n, err := x.Reader.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	for _, b := range data[max(0, len(data)-2):] {
		x.last = [2]byte{x.last[1], b}
	}
	if err == io.EOF && string(x.last[:]) != "YZ" {
		err = errors.New("the xz footer is missing")
	}
	return n, err
}

func (s Source) decoder() (transform.Transformer, error) {
	if s.Encoding != "" {
		e, err := htmlindex.Get(s.Encoding)
		if err != nil { // people write latin-1 and utf_8 as well
			e, err = htmlindex.Get(strings.NewReplacer("-", "", "_", "").Replace(s.Encoding))
		}
		if err != nil || e == encoding.Replacement {
			return nil, fmt.Errorf("unknown encoding %q: use a name such as utf-8, utf-16le, windows-1252, shift_jis or gbk", s.Encoding)
		}
		if e != unicode.UTF8 { // whose decoder would hide invalid bytes
			return unicode.BOMOverride(e.NewDecoder()), nil
		}
	}
	return &eager{Transformer: unicode.BOMOverride(transform.Nop)}, nil
}

// eager keeps BOMOverride from waiting for a third byte after a first line of
// one or two, which would leave someone at a pipe without an answer.
type eager struct {
	transform.Transformer
	started bool
}

func (e *eager) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if !e.started && len(src) > 0 {
		e.started = true
		atEOF = atEOF || src[0] < utf8.RuneSelf
	}
	return e.Transformer.Transform(dst, src, atEOF)
}
