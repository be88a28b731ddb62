package server

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"
)

// A Client asks a server for results in a format of the command line, so each
// Request must have an Output.
type Client struct {
	URL    *url.URL
	Token  string
	Out    io.Writer
	Notice func(string)
}

// A File is sent as it is on disk, for the server to decompress and decode.
type File struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// Query runs statements.
func (c *Client) Query(ctx context.Context, q Request) error {
	body, err := json.Marshal(q)
	if err != nil {
		return err
	}
	return c.post(ctx, c.URL.JoinPath("api", "query"), "application/json", bytes.NewReader(body))
}

// Send posts files to the endpoint score, add or remove. With q.Live there must
// be one, and the answer arrives while it is being sent.
func (c *Client) Send(ctx context.Context, endpoint string, q Request, files []File) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	body, pipe := io.Pipe()
	defer body.Close()
	form := multipart.NewWriter(pipe)
	kind := form.FormDataContentType()
	if q.Live {
		kind, q.Name = "application/octet-stream", files[0].Name
	}
	// The transport waits for a read of the body, which may be waiting for a user.
	context.AfterFunc(ctx, func() { pipe.CloseWithError(context.Cause(ctx)) })
	go func() {
		var err error
		if q.Live {
			err = copyFile(pipe, files[0])
		} else {
			err = writeForm(form, files)
		}
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			abort(err)
		}
		pipe.CloseWithError(err)
	}()
	address := c.URL.JoinPath("api", endpoint)
	address.RawQuery = q.encodeOptions()
	return c.post(ctx, address, kind, body)
}

func writeForm(form *multipart.Writer, files []File) error {
	for _, file := range files {
		disposition := mime.FormatMediaType("form-data", map[string]string{"name": "file", "filename": file.Name})
		part, err := form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {disposition}})
		if err == nil {
			err = copyFile(part, file)
		}
		if err != nil {
			return err
		}
	}
	return form.Close()
}

func copyFile(w io.Writer, file File) error {
	r, err := file.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, r)
	return err
}

func (c *Client) post(ctx context.Context, address *url.URL, kind string, body io.Reader) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", kind)
	request.Header.Set("Expect", "100-continue") // so that a refusal is heard, not cut off by the upload
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	// Not a Client, which would follow redirects with the text and the token.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("no answer from %s: %w", c.URL, err))
	}
	defer response.Body.Close()
	if kind := response.Header.Get("Content-Type"); !strings.HasSuffix(kind, "json") {
		return fmt.Errorf("%s does not answer as gramdb serve does: %s", c.URL, response.Status)
	}
	if err = c.relay(bufio.NewReaderSize(response.Body, 64<<10)); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// relay passes on an answer, which is complete only if its last line says so.
func (c *Client) relay(answer *bufio.Reader) error {
	var outErr error
	out := writerFunc(func(p []byte) (n int, _ error) {
		n, outErr = c.Out.Write(p)
		return n, outErr
	})
	for {
		var l line
		encoded, err := answer.ReadBytes('\n')
		if err == nil {
			err = json.Unmarshal(encoded, &l)
		}
		if err == nil && l.Output > 0 {
			_, err = io.CopyN(out, answer, l.Output)
		}
		switch {
		case outErr != nil:
			return outErr
		case err != nil:
			return fmt.Errorf("the answer from %s broke off (%v); if it was to a change, SHOW HISTORY tells whether that was made", c.URL, err)
		case l.Error != nil:
			return l.Error
		case l.Done:
			return nil
		case l.Notice != "":
			c.Notice(l.Notice)
		}
	}
}
