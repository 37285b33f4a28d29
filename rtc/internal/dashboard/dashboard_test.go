package dashboard

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"siterelay/relay/event"
)

func request(method, path string, header http.Header) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, path, nil)
	r.Header = header
	w := httptest.NewRecorder()
	Handler().ServeHTTP(w, r)
	return w
}

func TestRoutes(t *testing.T) {
	for _, c := range []struct {
		method, path string
		status       int
		mediaType    string
		origins      string
	}{
		{"GET", "/", 200, "text/html", ""},
		{"GET", "/wall", 200, "text/html", ""},
		{"GET", "/style/base.css", 200, "text/css", ""},
		{"GET", "/client/siterelay.js", 200, "text/javascript", "*"},
		{"HEAD", "/client/siterelay.d.ts", 200, "text/plain", "*"},
		{"GET", "/client/", 404, "text/plain", ""},
		{"GET", "/../dashboard.go", 404, "text/plain", ""},
		{"POST", "/", 405, "text/plain", ""},
	} {
		w := request(c.method, c.path, nil)
		mediaType, origins := w.Header().Get("Content-Type"), w.Header().Get("Access-Control-Allow-Origin")
		if w.Code != c.status || !strings.HasPrefix(mediaType, c.mediaType) || origins != c.origins {
			t.Errorf("%+v: got %d, %q, origins %q", c, w.Code, mediaType, origins)
		}
	}
}

func TestEveryFileHasATypeAndTheStrictPolicy(t *testing.T) {
	for route := range load() {
		header := request("GET", route, nil).Header()
		csp := header.Get("Content-Security-Policy")
		if header.Get("Content-Type") == "" || !strings.HasPrefix(csp, "default-src 'none'") || strings.Contains(csp, "unsafe") {
			t.Errorf("%s: %v", route, header)
		}
	}
}

func TestOnlyAnUnchangedFileIsNotSentAgain(t *testing.T) {
	held := http.Header{"If-None-Match": {request("GET", "/", nil).Header().Get("ETag")}}
	if code := request("GET", "/", held).Code; code != http.StatusNotModified {
		t.Errorf("the same file: status %d", code)
	}
	if code := request("GET", "/client/siterelay.js", held).Code; code != http.StatusOK {
		t.Errorf("another file: status %d", code)
	}
}

// The page decides for itself what is urgent, since an older gateway behind a hub does not.
func TestThePageAndTheGatewayCallTheSameWordsUrgent(t *testing.T) {
	source, err := os.ReadFile("../../../relay/event/data.go")
	if err != nil {
		t.Fatal(err)
	}
	list := regexp.MustCompile(`URGENT = /\(\^\|_\)\((.*?)\)`).FindSubmatch(load()["/logic/devices.js"].content())[1]
	inPage := strings.Split(string(list), "|")
	for _, word := range regexp.MustCompile(`[a-z]+`).FindAllString(string(source)+" "+string(list), -1) {
		if urgent := event.Urgent([]string{word}); urgent != slices.Contains(inPage, word) {
			t.Errorf("%q: the gateway says %t, and the page the opposite", word, urgent)
		}
	}
}

// TestJavaScript runs the tests in test/, among them the sequences that the Go client passes too.
func TestJavaScript(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("needs node")
	}
	files, _ := filepath.Glob("test/*.test.js")
	sources, _ := filepath.Glob("test/*.js")
	// The go command caches a result until a file that the test itself opened has changed.
	for _, name := range append(sources, "../../wire/testdata/sequences.json", "../../wire/testdata/trade.json") {
		if _, err := os.Stat(name); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := exec.CommandContext(t.Context(), "node", append([]string{"--test"}, files...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
