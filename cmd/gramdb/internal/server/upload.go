package server

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"

	"github.com/gramdb/gramdb/store/text"
)

// readInput reads a request's options and text. A JSON body leaves the text in
// x.Texts. Any other body is files, which have all arrived when it returns, unless
// x.Live is set.
func (x *exchange) readInput(takes fields) (files []text.Source, size int64, err error) {
	if err := x.decodeOptions(x.r.URL.RawQuery); err != nil {
		return nil, 0, err
	}
	if x.Years != "" {
		if x.years, err = text.ParseYears(x.Years); err != nil {
			return nil, 0, fmt.Errorf("years: %w", err)
		}
	}
	kind, parameters, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type"))
	switch kind {
	case "application/json":
		err := x.readTexts(takes)
		for _, t := range x.Texts {
			size += int64(len(t))
		}
		return nil, size, err
	case "application/x-www-form-urlencoded": // curl's default, which could be hiding either
		return nil, 0, refusal(http.StatusUnsupportedMediaType, "say what the body is, with Content-Type: application/json, or text/plain for a file")
	}
	if err := x.refuseOthers("", takes.always, takes.withFiles); err != nil {
		return nil, 0, err
	}
	if x.r.ContentLength > x.server.config.MaxUpload {
		return nil, 0, x.uploadTooLarge()
	}
	x.Format, x.Encoding = cmp.Or(x.Format, formatOf(kind)), cmp.Or(x.Encoding, parameters["charset"])
	name, body := cmp.Or(x.Name, "upload"), &upload{x: x}
	if x.Live && kind != "multipart/form-data" {
		// A failure may leave a read of the body waiting, which only closing ends.
		x.w.Header().Set("Connection", "close")
		http.NewResponseController(x.w).EnableFullDuplex() // HTTP/2 needs no telling
		return []text.Source{x.describe(text.Stream(name, body))}, 0, nil
	}
	x.Live = false
	if x.r.ContentLength < 0 || x.r.ContentLength > smallBuffer {
		if err := x.acquire(x.server.uploads, 1); err != nil {
			return nil, 0, err
		}
	}
	held := &spool{db: x.server.db}
	x.cleanup = append(x.cleanup, held.close)
	keep := func(name string, r io.Reader) error {
		start := held.size
		_, err := io.Copy(held, r)
		files = append(files, x.describe(text.Stream(name, held.from(start))))
		return err
	}
	if kind == "multipart/form-data" {
		err = eachPart(multipart.NewReader(body, parameters["boundary"]), keep)
	} else {
		err = keep(name, body)
	}
	return files, held.size, err
}

func (x *exchange) readTexts(takes fields) error {
	if err := x.readJSON(); err != nil {
		return err
	}
	switch err := x.refuseOthers(" with a JSON body", takes.always, "text texts"); {
	case err != nil:
		return err
	case (x.Text == nil) == (x.Texts == nil):
		return refusal(http.StatusBadRequest, `the body must have either "text" or "texts"`)
	case x.Text != nil:
		x.Texts = []string{*x.Text}
	}
	return nil
}

// textName is what the client calls the ith of x.Texts.
func (x *exchange) textName(i int) string {
	if x.Text != nil {
		return "text"
	}
	return fmt.Sprintf("texts[%d]", i)
}

func formatOf(mediaType string) string {
	switch mediaType {
	case "application/x-ndjson", "application/jsonl":
		return "jsonl"
	case "text/csv":
		return "csv"
	case "text/tab-separated-values":
		return "tsv"
	}
	return ""
}

// describe gives a source the layout that the request names.
func (x *exchange) describe(s text.Source) text.Source {
	s.Format, s.Field, s.Encoding, s.SkipBadLines = x.Format, x.Field, x.Encoding, x.SkipBadLines
	s.Weight = x.Weight
	s.Years = x.years
	return s
}

func eachPart(parts *multipart.Reader, visit func(name string, r io.Reader) error) error {
	const longestNames = 1 << 20
	for count, spelled := 0, 0; ; count++ {
		part, err := parts.NextPart()
		if err == io.EOF && count > 0 {
			return nil
		} else if err == io.EOF {
			return refusal(http.StatusBadRequest, "the form has no files")
		} else if err != nil {
			return err
		}
		// Part.FileName would drop the folders, which the history keeps.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		name := disposition["filename"]
		if name == "" {
			return refusal(http.StatusBadRequest, "the form's part %q is not a file; put options in the URL", part.FormName())
		}
		if spelled += len(name); count == maxFiles || spelled > longestNames {
			return refusal(http.StatusRequestEntityTooLarge, "a request may have %d files, with %d bytes of names; send fewer at a time", maxFiles, longestNames)
		}
		if err := visit(name, part); err != nil {
			return err
		}
	}
}

// An upload is a body that keeps within the limits of size and time.
type upload struct {
	x    *exchange
	size int64
	err  error
}

func (u *upload) Read(p []byte) (n int, _ error) {
	// After the body's end a deadline would be taken for the client's leaving.
	if u.err = cmp.Or(u.err, u.x.ctx.Err()); u.err != nil {
		return 0, u.err
	}
	if u.x.r.Body != http.NoBody {
		u.x.renewRead()
	}
	n, u.err = u.x.r.Body.Read(p)
	if u.size += int64(n); u.size > u.x.server.config.MaxUpload {
		u.err = u.x.uploadTooLarge()
	} else if u.err != nil && u.err != io.EOF {
		u.err = u.x.brokenBody(u.err)
	}
	return n, u.err
}

func (x *exchange) uploadTooLarge() error {
	return refusal(http.StatusRequestEntityTooLarge, "a request may have %d bytes of files; compress or split them, or raise the server's --max-upload", x.server.config.MaxUpload)
}
