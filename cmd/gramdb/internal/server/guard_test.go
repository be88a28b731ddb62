package server

import (
	"cmp"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// These tests call the handler, and listen nowhere, whatever Config.Listen says.

func TestDefaultIsLoopback(t *testing.T) {
	if host, _, _ := net.SplitHostPort(DefaultListen); !net.ParseIP(host).IsLoopback() {
		t.Errorf("the default address is %s", DefaultListen)
	}
}

func TestOtherAddressesNeedAToken(t *testing.T) {
	for _, listen := range []string{":1", "0.0.0.0:1", "[::]:1", "192.0.2.1:1", "lm.example:1", "localhost.example:1"} {
		if _, err := newGuard(Config{Listen: listen}); err == nil || !strings.Contains(err.Error(), "needs a token") {
			t.Errorf("%s without a token: %v", listen, err)
		}
		if _, err := newGuard(Config{Listen: listen, Token: "short"}); err == nil {
			t.Errorf("%s took a short token", listen)
		}
		if _, err := newGuard(Config{Listen: listen, Token: secret}); err != nil {
			t.Errorf("%s with a token: %v", listen, err)
		}
	}
	for _, listen := range []string{"127.0.0.1:1", "[::1]:1", "LOCALHOST:1"} {
		if _, err := newGuard(Config{Listen: listen}); err != nil {
			t.Errorf("%s: %v", listen, err)
		}
		if _, err := newGuard(Config{Listen: listen, Hosts: []string{"lm.example"}}); err == nil {
			t.Errorf("%s behind a proxy took no token", listen)
		}
	}
}

func TestWhoMayAsk(t *testing.T) {
	dir := newStore(t)
	open := func(config Config) *Server {
		config.Dir = dir
		s, err := New(config)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		return s
	}
	local, public := open(Config{}), open(Config{Listen: "0.0.0.0:1", Token: secret, Hosts: []string{"lm.example"}})
	const bearer = "Authorization: Bearer " + secret
	for _, c := range []struct {
		server             *Server
		path, host, header string
		want               int
	}{
		{local, "", "localhost:9", "", 200},
		{local, "", "[::1]:9", "", 200},
		{local, "", "other.example:9", "", 403},
		{local, "", "localhost.other.example", "", 403},
		{local, "", "192.0.2.1", "", 403},
		{local, "/", "other.example", "", 403},
		{local, "", "other.example", "Origin: http://other.example", 403},
		{local, "", "localhost:9", "Origin: http://localhost:9", 200},
		{local, "", "localhost:9", "Origin: http://localhost:10", 403},
		{local, "", "localhost:9", "Origin: http://other.example", 403},
		{local, "", "localhost:9", "Origin: null", 403},
		{local, "", "localhost:9", "Sec-Fetch-Site: same-origin", 200},
		{local, "", "localhost:9", "Sec-Fetch-Site: same-site", 403},
		{local, "/api/health", "localhost:9", "Sec-Fetch-Site: cross-site", 403},
		{public, "", "192.0.2.1:1", bearer, 200},
		{public, "", "LM.example.", bearer, 200},
		{public, "", "other.example", bearer, 403},
		{public, "", "lm.example", "", 401},
		{public, "", "localhost", "", 401},
		{public, "", "lm.example", bearer + "x", 401},
		{public, "", "lm.example", "Authorization: Basic " + secret, 401},
		{public, "/api/health", "lm.example", "", 401},
		{public, "/api/score", "lm.example", "", 401},
		{public, "/x/../api/query", "lm.example", "", 401},
		{public, "/%61pi/query", "lm.example", "", 401},
	} {
		r := httptest.NewRequest(http.MethodPost, cmp.Or(c.path, "/api/query"), strings.NewReader(`{"query": "COUNT 'the'"}`))
		if name, value, found := strings.Cut(c.header, ": "); found {
			r.Header.Set(name, value)
		}
		r.Host = c.host
		w := httptest.NewRecorder()
		c.server.ServeHTTP(w, r)
		if w.Code != c.want || (w.Code == 200) != strings.Contains(w.Body.String(), `"row"`) {
			t.Errorf("%s at %s with %q: got %d %s, want %d", r.URL, c.host, c.header, w.Code, w.Body, c.want)
		}
		if policy := w.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'self';") || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy is %q", policy)
		}
	}

	// The page must load before it can ask for the token, and by a link from elsewhere.
	r := httptest.NewRequest(http.MethodGet, "http://lm.example/", nil)
	r.Header.Set("Sec-Fetch-Site", "cross-site")
	if err := public.guard.check(r); err != nil {
		t.Errorf("the page is refused: %v", err)
	}
}

func TestReadOnlyByDefault(t *testing.T) {
	f := start(t, Config{})
	before := f.generation()
	for _, source := range []string{`COUNT "a"; ADD "a"`, `REMOVE "the cat sat"`, `FOR x IN [1] { DROP CORPUS main }`, `CREATE CORPUS c`, `MERGE main INTO c`, `LET m = kn(); SAVE MODEL m`, `BEGIN`} {
		f.query(source).refused(t, 403, "--write")
	}
	f.post("add", asJSON, `{"text": "a"}`).refused(t, 403, "--write")
	f.post("remove", asText, "the cat sat").refused(t, 403, "--write")
	if f.generation() != before {
		t.Error("the store changed")
	}
}

func TestStatementsCannotReadFiles(t *testing.T) {
	f := start(t, Config{Write: true})
	path := filepath.Join(t.TempDir(), "private.txt")
	if err := os.WriteFile(path, []byte("private words\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	const tuned = `mix(kn(), mle()) TUNED ON FILE %`
	name := func(source string) string { return strings.ReplaceAll(source, "%", strconv.Quote(path)) }
	for _, source := range []string{`SCORE FILE %`, `PERPLEXITY FILE %`, `ADD FILE %`, `REMOVE FILE %`, `BEGIN; ADD FILE %; COMMIT`, `FOR line IN FILE % { PRINT line }`, `LET m = ` + tuned} {
		f.query(name(source)).refused(t, 403, "may not read files")
	}
	f.post("score", asJSON, encode(Request{Texts: []string{"a"}, Using: name(tuned)})).refused(t, 403, "may not read files")
	f.post("add?name="+path, asText, "public").gives(t, "[[main 1 2]]")
	f.counts("private", 0)
}
