package platform

// Disk describes the file system that holds a path.
type Disk struct {
	// Free is the number of bytes that an ordinary user may still write.
	Free uint64
	// InMemory is true if its files are lost at a reboot.
	InMemory bool
}

// DiskOf examines the file system that holds path.
func DiskOf(path string) (Disk, error) { return diskOf(path) }

// DescriptorLimit is how many files and sockets the process may have open at once, counted up to 2^24.
func DescriptorLimit() int { return int(min(descriptorLimit(), 1<<24)) }

// ClockUnsynchronised reports whether the system says that no time server keeps its clock right.
// A sandbox may forbid the question.
func ClockUnsynchronised() (bool, error) { return clockUnsynchronised() }

// BootID differs between machines and after each reboot. It is empty on a system that has none.
func BootID() string { return bootID() }

// SlackenTimers lets the kernel wake the process's threads a little late, on a machine with one core. The Go runtime's
// monitor wakes every 20 µs, and there each wake-up interrupts the work: together a seventh of a busy gateway's CPU.
func SlackenTimers() { slackenTimers() }

// Sudo goes before a command, in a hint, that needs an administrator's rights.
const Sudo = sudo

// AsAdministrator completes the hint "run this".
const AsAdministrator = asAdministrator

// EnableColours has the console of standard output obey escape codes, where it must be asked to.
func EnableColours() { enableColours() }

// ReleaseProgramPages unmaps the program's own code and constants, on Linux. They stay in the system's file cache, and
// those that are used again come back from there.
func ReleaseProgramPages() { releaseProgramPages() }
