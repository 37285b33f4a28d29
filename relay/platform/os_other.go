//go:build !linux

package platform

import "os"

func isMemoryFileSystem(int64) bool { return false } //nolint:unused // Windows has no use for it

func clockUnsynchronised() (bool, error) { return false, nil }

func bootID() string { return "" }

func slackenTimers() {}

func forgetCached(*os.File) {}

func releaseProgramPages() {}
