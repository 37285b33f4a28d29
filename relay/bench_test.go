package relay

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkReport is the whole synced path of a request, from its bytes, over 2,000 devices.
func BenchmarkReport(b *testing.B) {
	for _, size := range []int{1, 100} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			r, err := Open(Options{Dir: b.TempDir()})
			if err != nil {
				b.Fatal(err)
			}
			defer r.Close()
			items := make([]string, size)
			for n := 0; b.Loop(); {
				for i := range items {
					n++
					items[i] = fmt.Sprintf(`{"device":"device-%d","state":"degraded","reasons":["paper_low"],"detail":"%d","id":"%[2]d"}`, n%2000, n)
				}
				reports, _ := ParseReports([]byte("[" + strings.Join(items, ",") + "]"))
				if outcomes, err := r.Report(b.Context(), reports); err != nil || outcomes[0].Result != Applied {
					b.Fatal(outcomes, err)
				}
			}
		})
	}
}
