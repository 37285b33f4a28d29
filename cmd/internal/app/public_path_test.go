package app

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestRoutesAreServedUnderThePublicPathHoweverItIsEscaped(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/v1/devices/{id}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.PathValue("id")) })
	for _, c := range []struct{ public, request, want string }{
		{"/status/", "/status/v1/devices/south%3Atill", "south:till"},
		{"/status", "/v1/devices/till", "till"},
		{"/läden/", "/l%C3%A4den/v1/devices/south%3Atill", "south:till"},
		{"/l%C3%A4den/", "/l%c3%a4den/v1/devices/till", "till"},
		{"/our%20shops/status/", "/our%20shops/status/v1/devices/a%2Fb", "a/b"},
		{"/v1/", "/v1/devices/till", "till"},
	} {
		reply := httptest.NewRecorder()
		underPublicPath("https://shop.example"+c.public, routes).ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, c.request, nil))
		if got := reply.Body.String(); got != c.want {
			t.Errorf("%s under %s: %q", c.request, c.public, got)
		}
	}
}
