package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"siterelay/rtc/wire"
)

// ReadBody reads a request's body, of at most limit bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, TooLarge("the body is over %d KiB", limit>>10)
	}
	if err != nil {
		return nil, Invalid("the body did not arrive whole: %v", err)
	}
	return body, nil
}

// ReadJSON reads a request's body, of at most 64 KiB, into v.
func ReadJSON(w http.ResponseWriter, r *http.Request, v any) error {
	body, err := ReadBody(w, r, wire.MaxMessage)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, v); err != nil {
		return wrongJSON(err)
	}
	return nil
}

// ReadExactJSON is ReadJSON that refuses an unknown key. It is for a body in which such a key could be meant as a limit.
func ReadExactJSON(w http.ResponseWriter, r *http.Request, v any) error {
	return ReadExactJSONUpTo(w, r, wire.MaxMessage, v)
}

// ReadExactJSONUpTo is ReadExactJSON for a body of at most limit bytes.
func ReadExactJSONUpTo(w http.ResponseWriter, r *http.Request, limit int64, v any) error {
	body, err := ReadBody(w, r, limit)
	if err != nil {
		return err
	}
	// A decoder would pass over whatever follows the first value.
	if err := json.Unmarshal(body, new(json.RawMessage)); err != nil {
		return wrongJSON(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return wrongJSON(err)
	}
	return nil
}

func wrongJSON(err error) error {
	return Invalid("the body is not the JSON that this route takes: %.200s", err.Error())
}

// ReadOffer reads a body that is a WebRTC offer.
func ReadOffer(w http.ResponseWriter, r *http.Request) (sdp string, err error) {
	var description wire.Description
	if err := ReadJSON(w, r, &description); err != nil {
		return "", err
	}
	if description.Type != "offer" {
		return "", Invalid(`the body must be {"type":"offer","sdp":…}`)
	}
	return description.SDP, nil
}

// ExactQuery reads a request's query. Unlike URL.Query it refuses a pair that it cannot read, where dropping one would change the meaning.
func ExactQuery(r *http.Request) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, Invalid("the query is not KEY=VALUE&KEY=VALUE with its values URL-encoded: %v", err)
	}
	return query, nil
}

// QueryNumber reads a query parameter that is a whole number from 0 to most. Without it, the result is fallback.
func QueryNumber(r *http.Request, name string, fallback, most int64) (int64, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > most {
		return 0, Invalid("%s must be a whole number from 0 to %d", name, most)
	}
	return n, nil
}
