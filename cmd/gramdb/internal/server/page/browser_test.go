package page_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/server"
	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

const patience = 30 * time.Second

// startBrowser starts the program that $GRAMDB_BROWSER names, or else any Chromium.
func startBrowser(t *testing.T) context.Context {
	path := os.Getenv("GRAMDB_BROWSER")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); path == "" && err == nil {
			path = found
		}
	}
	if path == "" {
		t.Skip("there is no browser; install Chromium, or name one in GRAMDB_BROWSER")
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(4*patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// A site is a real server on loopback.
type site struct {
	*httptest.Server
	db *store.DB

	mu     sync.Mutex
	before func(*http.Request) // sees each request first
}

// serve serves the store that a script makes.
func serve(t *testing.T, config server.Config, script string, params query.Params) *site {
	config.Dir = filepath.Join(t.TempDir(), "db")
	db, err := store.Open(config.Dir, store.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	s := &site{db: db}
	s.query(t, script, params)
	handler, err := server.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { handler.Close() })
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		before := s.before
		s.mu.Unlock()
		if before != nil {
			before(r)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) intercept(before func(*http.Request)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = before
}

// query answers without the server, for the page to be compared with.
func (s *site) query(t *testing.T, script string, params query.Params) (rows []query.Row) {
	t.Helper()
	session := query.NewSession(s.db, query.Options{})
	defer session.Close()
	for row, err := range session.Query(t.Context(), script, params) {
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

// A tab fails its test on a console error or a request to another origin.
type tab struct {
	*testing.T
	ctx context.Context

	mu       sync.Mutex
	faults   []string
	provoked bool // the test makes requests fail, which the console reports
}

func (s *site) open(t *testing.T, browser context.Context, prepare ...func(*tab)) *tab {
	ctx, cancel := chromedp.NewContext(browser)
	b := &tab{T: t, ctx: ctx}
	t.Cleanup(func() {
		cancel()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, fault := range b.faults {
			t.Error(fault)
		}
	})
	b.check(chromedp.Do(ctx))
	b.check(chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, s.URL+"/") {
				b.faults = append(b.faults, "request to "+e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			details, _ := json.Marshal(e.ExceptionDetails)
			b.faults = append(b.faults, "uncaught exception: "+string(details))
		case *runtime.EventConsoleAPICalled:
			b.faults = append(b.faults, fmt.Sprint("call of console.", e.Type))
		case *log.EventEntryAdded:
			expected := b.provoked && e.Entry.Source == "network" && e.Entry.URL == s.URL+"/api/query"
			if !expected && (e.Entry.Level == "error" || e.Entry.Level == "warning") {
				b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
			}
		}
	}))
	for _, f := range prepare {
		f(b)
	}
	b.look(1200, "light")
	b.do(chromedp.Navigate(s.URL + "/"))
	return b
}

func (b *tab) expectRefusals() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.provoked = true
}

func (b *tab) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// do takes steps, and then waits until no panel is at work.
func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.start(steps...)
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool](`!document.querySelector("[aria-busy=true]")`,
		chromedp.WithPollingInterval(10*time.Millisecond), chromedp.WithPollingTimeout(patience)))
	b.check(err)
}

func (b *tab) start(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.check(chromedp.Do(ctx, steps...))
}

// eval returns the value of an expression, whose %s are strings.
func eval[T any](b *tab, expression string, args ...any) T {
	b.Helper()
	for i, arg := range args {
		args[i], _ = json.Marshal(arg)
	}
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(expression, args...)))
	b.check(err)
	return value
}

func (b *tab) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) press(keys string, modifiers ...chromedp.Modifier) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// enter puts a value in a field, as pasting or choosing from a menu does.
func (b *tab) enter(selector, value string) {
	b.Helper()
	eval[bool](b, `{ const field = document.querySelector(%s); field.focus(); field.value = %s;
		["input", "change"].every((name) => field.dispatchEvent(new Event(name, {bubbles: true}))) }`, selector, value)
	b.do()
}

// texts returns what the visible elements that match say or hold.
func (b *tab) texts(selector string) []string {
	b.Helper()
	return eval[[]string](b, `[...document.querySelectorAll(%s)].filter((e) => e.checkVisibility())
		.map((e) => e.matches("input, textarea") ? e.value : e.textContent)`, selector)
}

// shows fails unless the texts of a selector, joined by |, contain want.
func (b *tab) shows(selector, want string) {
	b.Helper()
	if got := strings.Join(b.texts(selector), "|"); !strings.Contains(got, want) {
		b.Errorf("%s shows %q, want %q; messages: %q", selector, got, want, b.texts(".messages"))
	}
}

func (b *tab) lacks(selector string) {
	b.Helper()
	if got := b.texts(selector); len(got) > 0 {
		b.Errorf("%s shows %q, want nothing", selector, got)
	}
}

func (b *tab) look(width int64, scheme string) {
	b.Helper()
	b.start(chromedp.EmulateViewport(width, 800))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.check(err)
}

// faintText lists the text whose contrast is below WCAG's 4.5.
const faintText = `{
	const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((c) => c / 255)
		.map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
		.reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
	const behind = (e) => { const c = getComputedStyle(e).backgroundColor; return c.startsWith("rgba") ? behind(e.parentElement) : c; };
	[...document.body.querySelectorAll("*")]
		.filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE && n.data.trim()))
		.filter((e) => Math.abs(Math.log(luminance(getComputedStyle(e).color) / luminance(behind(e)))) < Math.log(4.5))
		.map((e) => e.outerHTML)
}`

// looksRight checks the page wide and narrow, light and dark. It saves a picture
// of each in $GRAMDB_SCREENSHOTS, if that names a folder.
func (b *tab) looksRight(name string) {
	b.Helper()
	for _, width := range []int64{360, 1200} {
		for _, scheme := range []string{"dark", "light"} {
			b.look(width, scheme)
			if over := eval[int](b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); over > 0 {
				b.Errorf("at %d px the page is %d px too wide", width, over)
			}
			if faint := eval[[]string](b, faintText); len(faint) > 0 {
				b.Errorf("in %s colours this is too faint: %q", scheme, faint)
			}
			if dir := os.Getenv("GRAMDB_SCREENSHOTS"); dir != "" {
				picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				b.check(err)
				b.check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o666))
			}
		}
	}
}
