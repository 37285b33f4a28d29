package scrape

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestABulkGaugeReadsAsTheLibraryWritesIt(t *testing.T) {
	serve := func(begin func(*Samples, string, string, ...string) Add) string {
		samples := &Samples{}
		samples.Gauge("a", "Comes first.")(1)
		begin(samples, "empty", "Has no sample.", "site")
		add := begin(samples, "level", "A level.", "device", "site")
		add(0, "a \"quoted\" \\ and\na new line", "café")
		add(100, "b", "")
		request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
		request.Header.Set("Accept", "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited")
		reply := httptest.NewRecorder()
		samples.Serve(reply, request)
		return reply.Body.String()
	}
	if got, want := serve((*Samples).BulkGauge), serve((*Samples).Gauge); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
