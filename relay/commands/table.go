// Package commands is the table of what people may ask a gateway to do.
//
// To add a command, copy a file such as maintenance_end.go, and add the new handler to the table here.
// Dashboards, the HTTP API and the clients pass any name on, so nothing else lists the commands.
package commands

import "siterelay/relay/tokens"

// table lists every command.
func table() []handler {
	return []handler{
		noteSave(),
		maintenanceStart(),
		maintenanceEnd(),
		siteMaintenanceStart(),
		siteMaintenanceEnd(),
		incidentAck(),
		deviceCheck(),
		deviceRemove(),
	}
}

// handler is one command.
type handler struct {
	name string
	// role is the least that may send it.
	role tokens.Role
	// args points to an empty struct, into which the command's JSON is decoded.
	args arguments
	// wholeSite says that the command's target is a site's name, and no id.
	wholeSite bool
}

// arguments is a command's own struct of arguments, which knows how to carry the command out.
type arguments interface {
	// entity names what the command is about. The caller is given the seq of that entity's latest event.
	entity() string
	// target points to the argument that names it. A hub reads the site from there.
	target() *string
	// apply stages the command's effect, or returns a Refusal and stages nothing. It runs on the log's writer, so it must not wait.
	apply(c *call) error
}

// checker is for arguments that can be refused with no look at any state. A hub then refuses them too, and sends nothing.
type checker interface {
	// check is given the keys that the struct does not have.
	check(unknownKeys []string) error
}

// RoleFor gives the least role that may send a command. Whoever may send none is told that, whatever the name.
func RoleFor(name string) tokens.Role {
	if h, exists := lookUp(name); exists {
		return h.role
	}
	return tokens.Operator
}

// lookUp gives a handler with arguments of its own.
func lookUp(name string) (handler, bool) {
	for _, h := range table() {
		if h.name == name {
			return h, true
		}
	}
	return handler{}, false
}
