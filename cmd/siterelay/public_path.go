package main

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
	// A path that begins like one of our own could be either, so that proxy has to take it off.
	first, _, _ := strings.Cut(strings.TrimPrefix(prefix, "/"), "/")
	if slices.Contains([]string{"", "v1", "wall", "client", "ui", "style", "metrics", "healthz"}, first) {
		return routes
	}
	stripped := http.StripPrefix(prefix, routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == prefix:
			http.Redirect(w, r, (&url.URL{Path: prefix + "/", RawQuery: r.URL.RawQuery}).String(), http.StatusFound)
		case strings.HasPrefix(r.URL.Path, prefix+"/"):
			stripped.ServeHTTP(w, r)
		default:
			routes.ServeHTTP(w, r)
		}
	})
}
