package wire

import "encoding/json"

// Command asks for a change. Repeating its ID repeats its result, not its effect.
type Command struct {
	Type string          `json:"type"`
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

// Result answers a Command. Seq is that of the event it caused.
type Result struct {
	Type  string `json:"type"`
	ID    string `json:"id"`
	OK    bool   `json:"ok"`
	Seq   int64  `json:"seq,omitempty"`
	Error *Error `json:"error,omitempty"`
}

// Error is a refusal, in a Result or an HTTP reply.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Get asks for one of a viewer's GET routes. Path may have a query.
type Get struct {
	Type string `json:"type"`
	ID   int64  `json:"id"`
	Path string `json:"path"`
}

// GetResponse is one page of the answer to a Get. Page 0 has the HTTP status and headers, and starts the answer afresh.
type GetResponse struct {
	Type    string            `json:"type"`
	ID      int64             `json:"id"`
	Page    int               `json:"page"`
	Done    bool              `json:"done"`
	Status  int               `json:"status,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body"`
}

// GetAck acknowledges the pages of a GetResponse up to Page.
type GetAck struct {
	Type string `json:"type"`
	ID   int64  `json:"id"`
	Page int    `json:"page"`
}
