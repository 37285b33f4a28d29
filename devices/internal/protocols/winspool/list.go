package winspool

import (
	"errors"
	"slices"
	"strings"

	"siterelay/relay/lazy"
)

// List gives this machine's own queues, and the names of this user's queues on print servers. It asks no server,
// but may block. With an error, it gives what it could read.
func List() (local []Queue, connections []string, err error) { return list(system{}) }

func list(s spooler) (local []Queue, connections []string, err error) {
	local, err = s.local()
	if errors.Is(err, errServerUnavailable) {
		return nil, nil, errSpoolerStopped
	}
	if err != nil {
		return nil, nil, err
	}
	for i, queue := range local {
		local[i] = withJobs(s, queue)
	}
	connections, err = s.connections()
	return local, connections, err
}

// withJobs leaves a queue as it is if its jobs cannot be read.
func withJobs(s spooler, queue Queue) Queue {
	if queue.jobCount == 0 {
		return queue
	}
	if whole, err := s.read(queue.Name); err == nil {
		return whole
	}
	return queue
}

// NeedsPort reports whether a queue has a job to print through a port, such as COM3. It may block.
func NeedsPort(port string) (bool, error) { return needsPort(system{}, port) }

func needsPort(s spooler, port string) (bool, error) {
	queues, err := s.local()
	return slices.ContainsFunc(queues, func(q Queue) bool { return q.UsesPort(port) && withJobs(s, q).hasWork() }), err
}

// hasWork counts a job that could not be read as one to print.
func (q Queue) hasWork() bool {
	return (q.jobCount > 0 && q.jobs == nil) || slices.ContainsFunc(q.jobs, func(j job) bool { return !j.isOver() })
}

// UsesPort reports whether the queue prints through a port, such as COM3.
func (q Queue) UsesPort(port string) bool {
	return slices.ContainsFunc(strings.Split(q.Ports, ","), func(own string) bool {
		return strings.EqualFold(strings.Trim(own, " :"), port)
	})
}

var (
	virtualPort   = lazy.Regexp(`(?i)^(portprompt:|file:|nul:?|shrfax:|xpsport:|ts\d+)$|onenote|pdf`)
	virtualDriver = lazy.Regexp(`(?i)pdf( |$|creator|24)|xps document|onenote|fax driver|remote desktop`)
	usbPort       = lazy.Regexp(`(?i)usb|^esdprt`)
)

// IsVirtual reports whether the queue has no printer of this machine behind it: it makes files or faxes, or belongs to a
// remote desktop. It goes by the port and the driver, since people rename queues.
func (q Queue) IsVirtual() bool {
	return q.attributes&(attributeFax|attributeRedirected) != 0 || virtualPort.MatchString(q.Ports) || virtualDriver.MatchString(q.Driver)
}

// MayUseUSB reports whether the queue's port is one for USB printers, of Windows or of a maker.
func (q Queue) MayUseUSB() bool { return usbPort.MatchString(q.Ports) }
