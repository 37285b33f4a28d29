package inventory

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"siterelay/config/edit"
	"siterelay/relay/lazy"
)

// headings gives, by our name for a column, what people call it: each as headingKey writes it, separated by spaces.
// Where a sheet has two of them, the earlier here wins, and the other is kept as a field.
func headings() map[string]string {
	return map[string]string{
		"id":     "id deviceid",
		"name":   "name devicename printername device label gerat geratename bezeichnung nom nombre naam description", //nolint:misspell // German
		"group":  "group stall stallname stallno stallnumber stand gruppe groupe location area standort room till lane",
		"maker":  "make maker manufacturer brand hersteller marque marca",
		"model":  "model makemodel makeandmodel devicemodel printermodel modelname modelno modelnumber modell modele modelo",
		"serial": "serial serialnumber serialno serialnr serialnum deviceserial sn seriennummer seriennr numerodeserie nodeserie ndeserie serienummer",
		"kind":   "kind devicetype type typ category",
		"address": "ip ipaddress ipaddr ipv4 ipv4address staticip deviceip clientipaddress clientip assignedip leasedip reservedip fixedaddress " +
			"ipadresse clientipadresse adresseip ipadres direccionip " +
			"ipadress adresip indirizzoip enderecoip lanip localip fixedip " +
			"printerip printeripaddress terminalip terminalipaddress scannerip scanneripaddress ipother address activeaddress host hostname ipv6 ipv6address",
		"hostname": "hostname host clienthostname activehostname clientname dnsname fqdn computername netbiosname",
		"mac": "mac macaddress macaddr macid macadresse adressemac macadres direccionmac hardwareaddress hwaddr hwaddress " +
			"physicaladdress ethernetaddress hardwareethernet clientmac clientmacaddress activemacaddress linklayeraddress macother",
		"driver":      "driver",
		"url":         "url",
		"options":     "options",
		"find_by_mac": "findbymac",
		"depends_on":  "dependson",
		"interval":    "interval",
		"timeout":     "timeout",
		"failures":    "failures",
		"silence":     "silence",
	}
}

// translations gives, by an English heading's key, the headings in other scripts that mean it, without spaces or marks.
func translations() map[string]string {
	return map[string]string{
		"deviceid":   "idустройства 设备id デバイスid",
		"name":       "название наименование имя устройство назва 名称 名稱 设备名称 名前 機器名 이름 장치명",
		"group":      "группа група расположение 分组 位置 グループ 設置場所 그룹 위치",
		"maker":      "производитель виробник 品牌 厂商 メーカー 제조사",
		"model":      "модель 型号 型號 型番 機種 モデル 모델 모델명",
		"serial":     "серийныйномер серійнийномер 序列号 序號 シリアル番号 製造番号 일련번호",
		"ipaddress":  "ipадрес ipадреса ip地址 ip位址 ipアドレス ip주소",
		"macaddress": "macадрес macадреса mac地址 mac位址 macアドレス mac주소",
	}
}

func isKnownHeading(known map[string]string, key string) bool {
	for _, names := range known {
		if hasWord(names, key) {
			return true
		}
	}
	return false
}

func hasWord(words, word string) bool {
	return word != "" && strings.Contains(" "+words+" ", " "+word+" ")
}

var inParentheses = lazy.Regexp(`\(.*\)`)

// headingKey turns "IP address (static)" into "ipaddress". It is empty for a heading that says that it is a field's.
func headingKey(heading string) string {
	const longestKnown = 100
	if len(heading) > longestKnown || strings.HasPrefix(heading, edit.FieldPrefix) {
		return ""
	}
	heading = inParentheses.ReplaceAllString(heading, "")
	latin := strings.ReplaceAll(slug(heading), "-", "")
	if !strings.ContainsFunc(heading, isOfOtherScript) {
		return latin
	}
	letters := strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFKC.String(heading)), func(r rune) bool { return !isLetterOrDigit(r) }), "")
	for key, words := range translations() {
		if hasWord(words, letters) {
			return key
		}
	}
	// The words that we cannot read may say whose it is, as in the shop's ID or the router's IP.
	if hasWord("id ip mac", latin) {
		return latin + "other"
	}
	return latin
}

func isOfOtherScript(r rune) bool { return unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) }

var notInSlug = lazy.Regexp(`[^a-z0-9]+`)

// slug turns "Café Süd 2" into "cafe-sud-2".
func slug(text string) string {
	withoutAccents := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, strings.ToLower(norm.NFKD.String(text)))
	return strings.Trim(notInSlug.ReplaceAllString(strings.ReplaceAll(withoutAccents, "ß", "ss"), "-"), "-")
}
