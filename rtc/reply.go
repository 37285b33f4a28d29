package rtc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"siterelay/relay"
	"siterelay/relay/escape"
	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

// Refusal is an error with the HTTP status and code that the client is told.
type Refusal struct {
	Status        int
	Code, Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse makes a Refusal.
func Refuse(status int, code, format string, args ...any) error {
	return &Refusal{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return Refuse(http.StatusBadRequest, relay.Invalid, format, args...)
}

func (s *Server) writeError(w http.ResponseWriter, err error) {
	refusal, known := errors.AsType[*Refusal](err)
	switch {
	case known:
	case errors.Is(err, relay.ErrUnavailable):
		refusal = &Refusal{http.StatusServiceUnavailable, "unavailable", err.Error()}
	default:
		s.log.Error("a request failed", "error", err)
		refusal = &Refusal{http.StatusInternalServerError, "internal", err.Error()}
	}
	switch refusal.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	s.refusals.WithLabelValues(refusal.Code).Inc()
	_ = writeStatus(w, refusal.Status, map[string]wire.Error{"error": {Code: refusal.Code, Message: refusal.Message}})
}

// WriteJSON answers 200 with v.
func WriteJSON(w http.ResponseWriter, v any) error { return writeStatus(w, http.StatusOK, v) }

func writeStatus(w http.ResponseWriter, status int, v any) error {
	body, err := event.Marshal(v)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(escape.JSON(body), '\n')) // a client that has gone cannot be told
	return nil
}

// ReadJSON reads a request's body, of at most 64 KiB, into v.
func ReadJSON(w http.ResponseWriter, r *http.Request, v any) error {
	body, err := readBody(w, r, wire.MaxMessage)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, v); err != nil {
		return notThisJSON(err)
	}
	return nil
}

// readExactJSON is ReadJSON for a body in which a key that was ignored could have been meant as a limit.
func readExactJSON(w http.ResponseWriter, r *http.Request, v any) error {
	var body json.RawMessage
	if err := ReadJSON(w, r, &body); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return notThisJSON(err)
	}
	return nil
}

func notThisJSON(err error) error {
	return invalid("the body is not the JSON that this route takes: %.200s", err.Error())
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, tooLarge("the body is over %d KiB", limit>>10)
	}
	if err != nil {
		return nil, invalid("the body did not arrive whole: %v", err)
	}
	return body, nil
}

func tooLarge(format string, args ...any) error {
	return Refuse(http.StatusRequestEntityTooLarge, "too_large", format, args...)
}

// number reads a query parameter that is a whole number from 0 to most.
func number(r *http.Request, name string, fallback, most int64) (int64, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > most {
		return 0, invalid("%s must be a whole number from 0 to %d", name, most)
	}
	return n, nil
}
