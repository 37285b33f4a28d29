package app

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// underPublicPath also serves the routes under public_url's path, for a proxy that leaves the path on.
func underPublicPath(publicURL string, routes http.Handler) http.Handler {
	public, err := url.Parse(publicURL)
	if err != nil {
		return routes
	}
	prefix := strings.TrimSuffix(public.Path, "/")
	// If the public path begins like one of our routes, a request could mean either, so the proxy must take the path off.
	first, _, _ := strings.Cut(strings.TrimPrefix(prefix, "/"), "/")
	if slices.Contains([]string{"", "v1", "wall", "client", "ui", "style", "metrics", "healthz"}, first) {
		return routes
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == prefix:
			http.Redirect(w, r, (&url.URL{Path: prefix + "/", RawQuery: r.URL.RawQuery}).String(), http.StatusFound)
		case strings.HasPrefix(r.URL.Path, prefix+"/"):
			routes.ServeHTTP(w, withoutPrefix(r, prefix))
		default:
			routes.ServeHTTP(w, r)
		}
	})
}

// withoutPrefix does the work of http.StripPrefix, which finds no prefix that the request spells with escapes.
func withoutPrefix(r *http.Request, prefix string) *http.Request {
	segments := strings.Split(r.URL.EscapedPath(), "/")
	skipped := min(len(segments), 1+strings.Count(prefix, "/"))
	inner := r.Clone(r.Context())
	inner.URL.Path = strings.TrimPrefix(r.URL.Path, prefix)
	inner.URL.RawPath = "/" + strings.Join(segments[skipped:], "/")
	return inner
}
