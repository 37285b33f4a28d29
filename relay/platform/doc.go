// Package platform holds everything that depends on the operating system, behind a portable API.
//
// The API is in lock.go, file.go, socket.go, machine.go, errors.go and signal.go. It rests on the primitives in os_unix.go,
// or in the files that end in _windows.go. What only Linux offers is in the files that end in _linux.go,
// with harmless defaults in os_other.go.
package platform
