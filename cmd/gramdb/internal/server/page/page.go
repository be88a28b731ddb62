// Package page is the explorer: one web page that shows a store through the
// server's API. docs/explorer.md describes it.
//
// The files in static are served as they are written. main.js starts the panels,
// each of which is a module, and tells them which corpus and model to show.
package page

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
)

//go:embed static
var static embed.FS

// Handler serves the page at /, and the files that it loads beside it.
func Handler() http.Handler {
	files, _ := fs.Sub(static, "static") // fails only on a malformed name
	server := http.FileServerFS(files)
	// The system's own table may say otherwise, and browsers then refuse the file.
	types := map[string]string{
		".js":  "text/javascript; charset=utf-8",
		".css": "text/css; charset=utf-8",
		".svg": "image/svg+xml",
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		if kind, ok := types[path.Ext(r.URL.Path)]; ok {
			w.Header().Set("Content-Type", kind)
		}
		w.Header().Set("Cache-Control", "no-cache") // modules of two versions must not meet
		server.ServeHTTP(w, r)
	})
	return mux
}
