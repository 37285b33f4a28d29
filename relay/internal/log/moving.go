package log

// Place gives way to EffectiveTime.
func (w WatchedTime) Place(seq, at int64) int64 { return w.EffectiveTime(seq, at) }
