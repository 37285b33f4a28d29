// Package zpl asks a Zebra label printer, or one that speaks its language.
package zpl

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

// Protocol is the zpl:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "zpl",
		Usage:    "zpl://HOST[:9100]",
		Summary:  "Zebra label printers: labels, ribbon, head, pause; port 9200 is the status channel",
		Kind:     devices.Printer,
		Interval: 30 * time.Second,
		Options:  stream.SerialOptions(),
		Open: func(target devices.Target) (devices.Driver, error) {
			return stream.Open(target, 9100, new(printer).ask)
		},
	}
}

const (
	statusPort    = "9200"
	jsonQuery     = `{}{"zpl.system_status":null}`
	errorQuery    = "~HQES"
	hostQuery     = "~HS"
	identityQuery = "~HI"

	// identityWait is short, since many printers do not answer ~HI.
	identityWait = 300 * time.Millisecond
)

type printer struct {
	identified bool
	info       map[string]string
	wasFull    bool
	// Either query may be one that this printer ignores, and is then not worth the full wait.
	ignoresErrors, ignoresHost bool
}

func (p *printer) ask(conn *stream.Conn) devices.Reading {
	if conn.Port == statusPort {
		return askStatusPort(conn)
	}
	// Either query may go unanswered, and a late answer still counts, since each is known by its shape.
	reply := query(conn, nil, errorQuery, p.ignoresErrors, func(b []byte) bool { return parse(b).hasErrors })
	status := parse(query(conn, reply, hostQuery, p.ignoresHost, func(b []byte) bool { return parse(b).hasHost }))
	p.ignoresErrors = status.hasHost && !status.hasErrors
	p.ignoresHost = status.hasErrors && !status.hasHost
	if !status.hasErrors && !status.hasHost {
		return conn.NoReply()
	}
	// A long job fills the buffer for a moment. Only two probes in a row make it a fault.
	full := status.bufferFull
	status.bufferFull = full && p.wasFull
	p.wasFull = full
	reading := status.reading()
	if conn.FirstContact {
		p.identified = false
	}
	if !p.identified && reading.State == devices.Online {
		conn.Send(identityQuery)
		reply := conn.ReadUntil(nil, identityWait, func(b []byte) bool { return identity(b) != nil })
		trace(conn, reply)
		p.identified = true
		p.info = identity(reply)
	}
	reading.Info = p.info
	return reading
}

// query sends a command, and appends what comes to the earlier reply. A command that is usually ignored gets a short wait.
func query(conn *stream.Conn, earlier []byte, command string, ignored bool, enough func([]byte) bool) []byte {
	wait := conn.ReplyWait(3)
	if ignored && !conn.Recheck {
		wait = min(wait, conn.ShortWait())
	}
	conn.Send(command)
	reply := conn.ReadUntil(earlier, wait, enough)
	trace(conn, reply[len(earlier):])
	return reply
}

// trace hides whatever could be a part of the last host status string, which holds the printer's password.
func trace(conn *stream.Conn, reply []byte) {
	lines := strings.FieldsFunc(string(reply), func(r rune) bool { return r < ' ' })
	for _, line := range lines[:min(len(lines), 16)] {
		if safeToTrace(line) {
			devices.Tracef(conn.Context(), "received %q", line)
		} else {
			devices.Tracef(conn.Context(), "received %d bytes (hidden)", len(line))
		}
	}
}

func safeToTrace(line string) bool {
	commas := strings.Count(line, ",")
	isFlags := commas >= 3 && commas <= 11
	isWords := commas == 0 && len(strings.Fields(line)) > 1
	return (isFlags || isWords) && len(line) < 200 && !probe.MayHoldCard([]byte(line))
}

func askStatusPort(conn *stream.Conn) devices.Reading {
	var object struct {
		Status *string `json:"zpl.system_status"`
	}
	decode := func(b []byte) (whole bool) {
		return bytes.HasPrefix(bytes.TrimSpace(b), []byte("{")) && json.NewDecoder(bytes.NewReader(b)).Decode(&object) == nil
	}
	conn.Send(jsonQuery)
	reply := conn.ReadUntil(nil, conn.ReplyWait(1), decode)
	whole := decode(reply)
	if !whole {
		return conn.NoReply()
	}
	if object.Status == nil || *object.Status == "" || *object.Status == "?" {
		return probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable, "The printer has no status on this port; try port 9100.")
	}
	devices.Tracef(conn.Context(), "received zpl.system_status %.80q", *object.Status)
	status, ok := parseSystemStatus(*object.Status)
	if !ok {
		return probe.BadReply()
	}
	return status.reading()
}
