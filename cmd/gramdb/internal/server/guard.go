package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
)

// TokenVariable names the environment variable that holds the token.
const TokenVariable = "GRAMDB_TOKEN"

const shortestToken = 16

// A guard decides who may ask.
type guard struct {
	public bool     // listening beyond loopback
	hosts  []string // names that are the server's own
	token  *[sha256.Size]byte
}

func newGuard(config Config) (guard, error) {
	host, _, err := net.SplitHostPort(config.Listen)
	if err != nil {
		return guard{}, fmt.Errorf("cannot listen on %q: write host:port, as in %s", config.Listen, DefaultListen)
	}
	g := guard{public: !isLoopback(host)}
	for _, name := range config.Hosts {
		g.hosts = append(g.hosts, hostname(name))
	}
	if g.public {
		machine, _ := os.Hostname() // without it, --host serves
		g.hosts = append(g.hosts, hostname(host), hostname(machine))
	}
	switch {
	case config.Token == "" && len(g.hosts) > 0:
		return g, errors.New("a server that other machines can reach needs a token; put one in " + TokenVariable + ", or in a file named by --token-file")
	case config.Token == "":
	case len(config.Token) < shortestToken:
		return g, fmt.Errorf("the token is too easy to guess; give at least %d characters", shortestToken)
	default:
		g.token = new(sha256.Sum256([]byte(config.Token)))
	}
	return g, nil
}

// isLoopback reports, without looking it up, whether a host is this machine's own.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// hostname drops the port, which a tunnel or a proxy may change.
func hostname(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

func (g *guard) check(r *http.Request) *Error {
	if !g.knows(hostname(r.Host)) {
		return refusal(http.StatusForbidden, "the server does not go by the name %q; to allow that, start it with --host", r.Host)
	}
	isAPI := strings.HasPrefix(path.Clean(r.URL.Path)+"/", "/api/")
	if isForeign(r, isAPI) {
		return refusal(http.StatusForbidden, "requests from other web pages are refused")
	}
	if !isAPI || g.token == nil {
		return nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Hashes are of one length, so the comparison does not give away the token's.
	if hash := sha256.Sum256([]byte(token)); !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(hash[:], g.token[:]) != 1 {
		return refusal(http.StatusUnauthorized, "the token is missing or wrong")
	}
	return nil
}

// knows keeps out a page whose own name has been pointed at this server, which is
// DNS rebinding. A numeric address cannot be pointed anywhere.
func (g *guard) knows(host string) bool {
	if isLoopback(host) || host != "" && slices.Contains(g.hosts, host) {
		return true
	}
	_, err := netip.ParseAddr(host)
	return g.public && err == nil
}

// isForeign reports whether a browser sent the request for a page of another
// origin. A link from elsewhere may still lead to the server's own page.
func isForeign(r *http.Request, isAPI bool) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); isAPI && site != "" && site != "same-origin" && site != "none" {
		return true
	}
	origin := r.Header.Get("Origin")
	return origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host)
}

// protect tells browsers to load nothing from elsewhere, to run no inline script,
// and to let no other page frame or embed an answer.
func protect(h http.Header) {
	h["Content-Security-Policy"] = []string{"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"}
	h["X-Content-Type-Options"] = []string{"nosniff"}
	h["Cross-Origin-Resource-Policy"] = []string{"same-origin"}
}
