package rtc

import (
	_ "embed"
	"io"
	"net/http"

	"siterelay/rtc/api"
)

//go:embed openapi.yaml
var openAPI string

func getOpenAPI(w http.ResponseWriter, _ *http.Request, _ api.Caller) error {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = io.WriteString(w, openAPI) // a client that has gone cannot be told
	return nil
}
