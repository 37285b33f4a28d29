// Package platform holds everything that depends on the operating system, behind a portable API.
//
// The API is in lock.go, file.go, machine.go, errors.go and signal.go. It rests on the primitives in os_unix.go, so a port
// to another system is one more file like that one. What only Linux offers is in os_linux.go, with harmless defaults in os_other.go.
package platform
