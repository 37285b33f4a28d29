// Package netbench tries the real binary on bad networks: Chromium behind a slow or lossy link, and
// peers that vanish. Its tests assert only that everything arrives. The latencies are benchmarks:
//
//	go test ./cmd/test/netbench -run '^$' -bench . -benchtime 1x -timeout 20m
package netbench
