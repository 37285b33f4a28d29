// Package dashboard serves the browser dashboard and its protocol client, embedded in the binary.
// The page itself is under web: start reading at web/main.js, which explains the folders.
package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/hex"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

//go:embed web
var web embed.FS

// policy admits only the gateway's own files, and by its hash the one script inside the page.
// Trusted Types, with no policy allowed, makes the browser refuse any attempt to parse a string as markup.
// Images may be data: for an invitation's QR code.
func policy(page []byte) string {
	_, rest, _ := bytes.Cut(page, []byte("<script>"))
	script, _, _ := bytes.Cut(rest, []byte("</script>"))
	sum := sha256.Sum256(script)
	return "default-src 'none'; script-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; " +
		"style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'; trusted-types 'none'"
}

// file holds no copy of the content, which would be a megabyte in all.
type file struct {
	name      string
	mediaType string
	hash      string
}

func (f file) content() []byte {
	content, _ := web.ReadFile(f.name) // Reading what is embedded cannot fail.
	return content
}

// Handler serves the pages / and /wall, their assets, and under /client/ the module that any origin may import.
// The files hold no secret and need no token. They refer to each other by relative paths, so a proxy may put them under any.
func Handler() http.Handler {
	files := load()
	csp := policy(files["/"].content())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f, found := files[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			header.Set("Allow", "GET, HEAD")
			http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
			return
		}
		header.Set("Content-Type", f.mediaType)
		header.Set("Content-Security-Policy", csp)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		// Always revalidated, so that a reload after an upgrade never mixes old and new modules.
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", `"`+f.hash+`"`)
		if strings.HasPrefix(r.URL.Path, "/client/") {
			header.Set("Access-Control-Allow-Origin", "*")
		}
		content, _ := web.Open(f.name) // An embedded file opens, seeks, and needs no closing.
		http.ServeContent(w, r, "", time.Time{}, content.(io.ReadSeeker))
	})
}

// Build identifies the embedded files: it changes whenever one of them does.
func Build() string {
	files := load()
	var listing []byte
	for _, route := range slices.Sorted(maps.Keys(files)) {
		listing = append(listing, route+" "+files[route].hash+"\n"...)
	}
	return digest(listing)
}

// load gives every file by its route.
func load() map[string]file {
	// The system's table of media types varies by machine, and browsers refuse a module of the wrong type.
	mediaTypes := map[string]string{
		".html": "text/html; charset=utf-8",
		".css":  "text/css; charset=utf-8",
		".js":   "text/javascript; charset=utf-8",
		".ts":   "text/plain; charset=utf-8",
		".svg":  "image/svg+xml",
	}
	files := map[string]file{}
	// Reading what is embedded cannot fail.
	_ = fs.WalkDir(web, "web", func(name string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() {
			return nil
		}
		content, _ := web.ReadFile(name)
		files[routeOf(name)] = file{name: name, mediaType: mediaTypes[path.Ext(name)], hash: digest(content)}
		return nil
	})
	return files
}

// routeOf serves web/index.html as /, web/wall.html as /wall, and any other file by its name under web.
func routeOf(name string) string {
	route := strings.TrimPrefix(name, "web")
	route = strings.TrimSuffix(route, "index.html")
	return strings.TrimSuffix(route, ".html")
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}
