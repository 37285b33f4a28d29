//go:build !linux

package platform

func isMemoryFileSystem(int64) bool { return false }

func clockUnsynchronised() bool { return false }

func bootID() string { return "" }

func slackenTimers() {}
