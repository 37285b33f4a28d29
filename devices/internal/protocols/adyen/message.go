package adyen

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
)

// envelope is a whole nexo document, before or after encryption. Only the fields named here are ever decoded.
type envelope struct {
	Request  *message `json:"SaleToPOIRequest,omitempty"`
	Response *message `json:"SaleToPOIResponse,omitempty"`
}

type message struct {
	Header header `json:"MessageHeader"`

	Blob    []byte   `json:"NexoBlob,omitempty"`
	Trailer *trailer `json:"SecurityTrailer,omitempty"`

	Query     *query     `json:"DiagnosisRequest,omitempty"`
	Diagnosis *diagnosis `json:"DiagnosisResponse,omitempty"`
	// Event comes, in a request of the terminal's own, when it rejects a message.
	Event *struct{ EventToNotify string } `json:"EventNotification,omitempty"`
}

type header struct {
	ProtocolVersion, MessageClass, MessageCategory, MessageType string
	ServiceID, SaleID, POIID                                    string
}

type query struct{ HostDiagnosisFlag bool }

func parseMessage(document []byte) *message {
	var e envelope
	if json.Unmarshal(document, &e) != nil {
		return nil
	}
	return cmp.Or(e.Response, e.Request)
}

// readReply gives the diagnosis that answers serviceID, or nil and the reading for the failure.
func (k key) readReply(reply web.Reply, serviceID string) (*diagnosis, devices.Reading) {
	wrongKey := probe.Fault(devices.Unknown, "credentials_rejected", "The terminal has another key. Check key_identifier, key_version and passphrase.")
	m := parseMessage(reply.Body)
	switch {
	case reply.Status == http.StatusUnauthorized, m == nil && bytes.Contains(reply.Body, []byte("crypto error")):
		return nil, wrongKey
	case reply.Status != http.StatusOK:
		return nil, reply.Unexpected()
	}
	authentic := m != nil && m.Trailer != nil
	if authentic {
		plaintext, ok := k.open(m)
		if !ok {
			return nil, wrongKey
		}
		m = parseMessage(plaintext)
	}
	switch {
	case m != nil && m.Event != nil && m.Event.EventToNotify == "Reject":
		return nil, probe.Fault(devices.Degraded, devices.ReasonStatusRefused, "The terminal rejects the request. Check poi_id.")
	case !authentic || m == nil || m.Diagnosis == nil || m.Header.ServiceID != serviceID:
		return nil, probe.BadReply()
	}
	return m.Diagnosis, devices.Reading{}
}
