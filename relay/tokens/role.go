package tokens

// Role is what a token may do.
type Role string

// A viewer reads, an operator also types and sends commands, an admin does all. A device only reports.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
	Device   Role = "device"
)

// Roles lists every role.
func Roles() []Role { return []Role{Viewer, Operator, Admin, Device} }

// Includes reports whether r may do all that other may.
func (r Role) Includes(other Role) bool {
	return r == other || r == Admin || (r == Operator && other == Viewer)
}
