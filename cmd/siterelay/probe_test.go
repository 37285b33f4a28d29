package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

func TestProbeMasksACardNumber(t *testing.T) {
	t.Parallel()
	const card = "4242 4242 4242 4242"
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":{"status":"ONLINE","state":"`+card+`","firmware_version":"v `+card+`"}}`)
	}))
	defer cloud.Close()
	for _, flag := range []string{"--trace", "--json"} {
		out := string(mustGet(exec.CommandContext(t.Context(), "siterelay", "probe", "sumup://M1/rdr_1?api_key=k&api_url="+cloud.URL, flag).CombinedOutput()))
		if strings.Contains(out, card) || !strings.Contains(out, "v [card number]") {
			t.Error(out)
		}
	}
}
