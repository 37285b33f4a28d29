package backhaul

import (
	"strings"

	"siterelay/devices"
)

// Subjects is the first word of every subject, and gives the whole ones.
// Only a subject says which site a message is from, because that is what the server can enforce.
type Subjects string

// SubjectsOf gives those of a stream: they begin with its name in lower case.
func SubjectsOf(stream string) Subjects { return Subjects(strings.ToLower(stream)) }

// Log carries a site's Entry messages into the stream.
func (s Subjects) Log(site string) string { return string(s) + ".log." + site }

// Beat carries a site's Beat messages, which are not stored.
func (s Subjects) Beat(site string) string { return string(s) + ".beat." + site }

// To carries Order messages to one site.
func (s Subjects) To(site string) string { return string(s) + ".to." + site }

// All carries a ping to every site.
func (s Subjects) All() string { return string(s) + ".all" }

// Reply begins the subjects on which a site gives an Answer.
func (s Subjects) Reply(site string) string { return string(s) + ".reply." + site + "." }

// Inbox begins the subjects on which a site hears the stream's acknowledgements.
func (s Subjects) Inbox(site string) string { return string(s) + ".inbox." + site }

// SiteOf gives the site of a Log or Beat subject, and whether it is a name that a site can have.
func SiteOf(subject string) (site string, valid bool) {
	site = subject[strings.LastIndexByte(subject, '.')+1:]
	return site, devices.ValidID(site)
}
