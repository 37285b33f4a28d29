package store

import (
	"errors"
	"fmt"
)

// State is everything stored but the log.
type State struct {
	// Head is the last event's number.
	Head     int64
	Mark     Mark
	Entities []Entity
	// Unsettled holds the latest event of each entity that changed after Mark.Settled.
	Unsettled   [][]byte
	Seen        []Seen
	Epochs      []Epoch
	Spans       []Span
	Checkpoints map[string][]byte
}

// Load reads the state. Its cost does not grow with the log.
func (s *Store) Load() (*State, error) {
	state := &State{Checkpoints: map[string][]byte{}}
	var (
		entity Entity
		seen   Seen
		epoch  Epoch
		span   Span
		name   string
		value  []byte
	)
	err := errors.Join(
		s.each(`SELECT name, body, private FROM entities`, nil, []any{&entity.Name, &entity.Body, &entity.Private},
			collect(&state.Entities, &entity)),
		s.each(`SELECT n, running, kind, ids FROM seen ORDER BY n`, nil, []any{&seen.N, &seen.Running, &seen.Kind, &seen.IDs},
			collect(&state.Seen, &seen)),
		s.each(`SELECT n, id, start FROM epochs ORDER BY n`, nil, []any{&epoch.N, &epoch.ID, &epoch.Start},
			collect(&state.Epochs, &epoch)),
		s.each(`SELECT n, since, until, start FROM watched ORDER BY n`, nil, []any{&span.N, &span.From, &span.To, &span.Start},
			collect(&state.Spans, &span)),
		s.each(`SELECT body FROM events, mark WHERE seq > settled
			AND seq NOT IN (SELECT previous FROM events, mark WHERE seq > settled)`, nil, []any{&value},
			collect(&state.Unsettled, &value)),
		s.each(`SELECT name, value FROM checkpoints`, nil, []any{&name, &value},
			func() bool { state.Checkpoints[name] = value; return true }),
	)
	if err != nil {
		return nil, err
	}
	return state, s.loadMark(state)
}

func collect[T any](list *[]T, row *T) func() bool {
	return func() bool { *list = append(*list, *row); return true }
}

// loadMark brings the rare mark up to the last thing written, which after a crash is later.
func (s *Store) loadMark(state *State) error {
	m := &state.Mark
	found, err := s.one(`SELECT running, high, floor, floor_high, settled FROM mark`, nil,
		&m.Running, &m.High, &m.Floor, &m.FloorHigh, &m.Settled)
	if err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("%w: it has no mark", ErrCorrupt)
	}
	state.Head = m.Floor
	var running, high int64
	if _, err := s.one(`SELECT seq, running, high FROM events ORDER BY seq DESC LIMIT 1`, nil, &state.Head, &running, &high); err != nil {
		return err
	}
	if n := len(state.Seen); n > 0 {
		running = max(running, state.Seen[n-1].Running)
	}
	if n := len(state.Spans); n > 0 && running > m.Running {
		state.Spans[n-1].To += running - m.Running
	}
	m.Running, m.High = max(m.Running, running), max(m.High, high)
	return nil
}
