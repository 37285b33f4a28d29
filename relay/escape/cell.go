package escape

import "siterelay/relay/lazy"

// A formula may also start after a semicolon, where a spreadsheet in much of Europe splits the row.
// Apostrophes that the text already has before it count as part of it, so that UnescapeCell is exact.
const formulaStart = `('*[ "]*[-=+@＝＋－＠])`

var (
	formula        = lazy.Regexp(`(^|;)` + formulaStart)
	escapedFormula = lazy.Regexp(`(^|;)'` + formulaStart)
)

// Cell makes text one line, and puts an apostrophe before whatever a spreadsheet would run as a formula.
func Cell(text string) string { return formula.ReplaceAllString(Line(text), "$1'$2") }

// UnescapeCell removes the apostrophes that Cell added.
func UnescapeCell(cell string) string { return escapedFormula.ReplaceAllString(cell, "$1$2") }
