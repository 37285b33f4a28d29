package web

import (
	"bytes"
	"encoding/xml"

	"golang.org/x/net/html/charset"
)

// DecodeXML is xml.Unmarshal for a document in whichever encoding it declares.
func DecodeXML(document []byte, into any) error {
	decoder := xml.NewDecoder(bytes.NewReader(document))
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder.Decode(into)
}
