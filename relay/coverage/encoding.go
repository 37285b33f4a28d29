package coverage

import (
	"encoding/json"
	"errors"
)

// maxTime is far beyond any date, and leaves room to shift a time without overflow.
const maxTime = 1 << 52

var errDisorder = errors.New("the spans are not in order")

// MarshalJSON gives the first start, and then the distance to each next end and start. That halves the size of a year of hours.
func (s Spans) MarshalJSON() ([]byte, error) {
	steps := make([]int64, 0, 2*len(s))
	var at int64
	for _, span := range s {
		steps = append(steps, span.From-at, span.To-span.From)
		at = span.To
	}
	return json.Marshal(steps)
}

// UnmarshalJSON refuses what is not in order, since a hub reads it from its sites.
func (s *Spans) UnmarshalJSON(data []byte) error {
	var steps []int64
	if err := json.Unmarshal(data, &steps); err != nil {
		return err
	}
	if len(steps)%2 != 0 {
		return errDisorder
	}
	*s = nil
	var at int64
	for i := 0; i < len(steps); i += 2 {
		gap, length := steps[i], steps[i+1]
		backwards := length < 0 || gap < 0 && i > 0
		if backwards || gap < -maxTime || max(gap, length, at) > maxTime {
			return errDisorder
		}
		*s = s.Add(Span{at + gap, at + gap + length})
		at += gap + length
	}
	return nil
}
