//go:build unix

package hub_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"siterelay/cmd/test/rig"
)

// selfSigned writes the files that the sample config names, and gives the certificate's path.
func selfSigned(t *testing.T, dir string) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(rig.LAN)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	writeFile(t, dir, "nats-key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	return writeFile(t, dir, "nats-cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
}

func TestS14TheSampleConfigKeepsEachSiteToItself(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sample, err := os.ReadFile("../../../../packaging/nats/nats-server.conf")
	must(t, err)
	writeFile(t, dir, "passwords.conf", "HUB_PASSWORD: secret-hub\nHARBOUR_PASSWORD: secret-harbour\nMARKET_PASSWORD: secret-market\n")
	authority := selfSigned(t, dir)
	server := startNATS(t, dir, "-c", writeFile(t, dir, "nats-server.conf", string(sample)))
	signIn := func(user string) string {
		return fmt.Sprintf("user = %q\npassword = %q\nca_file = %q\n", user, "secret-"+user, authority)
	}
	hub := startHub(t, server.url, signIn("hub"))
	harbour := startSite(t, "harbour", server.url, signIn("harbour")+"manage = true\nmax_role = \"operator\"")
	market := startSite(t, "market", server.url, signIn("market"))
	all := sites{"harbour": harbour, "market": market}
	harbour.Set("till", "online")
	awaitEqual(t, hub, all)
	checkOrdersArrive(t, hub, "harbour")
	awaitEqual(t, hub, all)

	// A gateway with the wrong site's name in its config gets nowhere, says why, and works on.
	mistaken := startSite(t, "harbour", server.url, signIn("market"))
	mistaken.Set("till", "offline")
	rig.Await(t, "the cause", func() error {
		return rig.Unless(strings.Contains(mistaken.Log(), "Permissions Violation"), mistaken.Log())
	})

	refusals := make(chan error, 100)
	conn, _ := dialNATS(t, server.url, nats.UserInfo("market", "secret-market"), nats.RootCAs(authority),
		nats.CustomInboxPrefix("siterelay.inbox.market"),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	refused := func(subject string, err error) {
		t.Helper()
		must(t, err)
		select {
		case err := <-refusals:
			if !strings.Contains(err.Error(), "Permissions Violation") || !strings.Contains(err.Error(), subject) {
				t.Errorf("%s: %v", subject, err)
			}
		case <-time.After(rig.Patience):
			t.Fatalf("market may use %s", subject)
		}
	}
	// These subjects are for another site or a client of the hub's, and those in hubs for the hub alone.
	others := []string{
		"siterelay.log.harbour", "siterelay.beat.harbour", "siterelay.to.harbour", "siterelay.reply.harbour.x",
		"siterelay.inbox.harbour.x", "_INBOX.x",
	}
	hubs := []string{"siterelay.to.market", "siterelay.all"}
	for _, verb := range []string{"STREAM.MSG.GET.", "CONSUMER.CREATE.", "STREAM.PURGE.", "STREAM.DELETE."} {
		subject := "$JS.API." + verb + stream
		refused(subject, conn.Publish(subject, nil))
		refused(subject, conn.PublishRequest("siterelay.log.market", subject, nil))
	}
	for _, subject := range append(hubs, others...) {
		refused(subject, conn.Publish(subject, nil))
	}
	for _, subject := range append(others, ">", "siterelay.>", "siterelay.inbox.*.>", "siterelay.to.*", "_INBOX.>") {
		_, err := conn.SubscribeSync(subject)
		refused(subject, err)
	}

	// The server sends an acknowledgement to any other subject that the sender names. It must mean nothing there.
	before := stateOf(t, hub).seq
	invalid := hub.Metric(`hub_messages_total{result="invalid"}`)
	for _, subject := range append(hubs, others...) {
		must(t, conn.PublishRequest("siterelay.log.market", subject, []byte("{}")))
	}
	// Nor does a message in the site's own subject reach outside it.
	forged := `{"type":"snapshot","epoch":"e","seq":1,"done":true,"events":[{"seq":1,"type":"device.status",` +
		`"entity":"device/harbour:till","data":{"id":"harbour:till","site":"harbour","kind":"other","state":"offline"}}]}`
	_, err = conn.Request("siterelay.log.market", []byte(forged), rig.Patience)
	must(t, err)
	rig.Await(t, "the hub to drop them", func() error {
		return rig.Unless(hub.Metric(`hub_messages_total{result="invalid"}`) > invalid+float64(len(hubs)+len(others)), "")
	})
	awaitEqual(t, hub, all)
	if events := stateOf(t, hub).seq - before; events != 0 {
		t.Errorf("the hub made %d events", events)
	}
	for _, g := range []*rig.Gateway{hub, harbour, mistaken} {
		if strings.Contains(g.Log(), "secret-") {
			t.Errorf("a password is in the log:\n%s", g.Log())
		}
	}
}

// signedJWT makes the JWT that nsc would.
func signedJWT(t *testing.T, issuer, subject nkeys.KeyPair, claims map[string]any) string {
	encode := base64.RawURLEncoding.EncodeToString
	claims["version"] = 2
	body, _ := json.Marshal(map[string]any{"iss": publicKey(t, issuer), "sub": publicKey(t, subject), "iat": time.Now().Unix(), "nats": claims})
	unsigned := encode([]byte(`{"typ":"JWT","alg":"ed25519-nkey"}`)) + "." + encode(body)
	signature, err := issuer.Sign([]byte(unsigned))
	must(t, err)
	return unsigned + "." + encode(signature)
}

func publicKey(t *testing.T, pair nkeys.KeyPair) string {
	key, err := pair.PublicKey()
	must(t, err)
	return key
}

func TestCredentialsFilesAndClientCertificates(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	operator, _ := nkeys.CreateOperator()
	system, _ := nkeys.CreateAccount()
	chain, _ := nkeys.CreateAccount()
	user, _ := nkeys.CreateUser()
	seed, _ := user.Seed()
	limits := map[string]int{}
	for _, limit := range strings.Fields("subs data payload conn mem_storage disk_storage streams consumer") {
		limits[limit] = -1
	}
	certificate := selfSigned(t, dir)
	server := startNATS(t, dir, "-c", writeFile(t, dir, "nats.conf", fmt.Sprintf(`
		operator: %q, system_account: %s, resolver: MEMORY, resolver_preload: { %[2]s: %q, %s: %q }, jetstream { store_dir: "." }
		tls { cert_file: nats-cert.pem, key_file: nats-key.pem, ca_file: nats-cert.pem, verify: true }`,
		signedJWT(t, operator, operator, map[string]any{"type": "operator"}),
		publicKey(t, system), signedJWT(t, operator, system, map[string]any{"type": "account"}),
		publicKey(t, chain), signedJWT(t, operator, chain, map[string]any{"type": "account", "limits": limits}))))
	credentials := writeFile(t, dir, "user.creds", fmt.Sprintf(
		"-----BEGIN NATS USER JWT-----\n%s\n------END NATS USER JWT------\n\n-----BEGIN USER NKEY SEED-----\n%s\n------END USER NKEY SEED------\n",
		signedJWT(t, chain, user, map[string]any{"type": "user", "subs": -1, "data": -1, "payload": -1}), seed))
	config := fmt.Sprintf("credentials_file = %q\nca_file = %q\ncert_file = %[2]q\nkey_file = %q\n",
		credentials, certificate, filepath.Join(dir, "nats-key.pem"))
	hub, site := startHub(t, server.url, config), startSite(t, "harbour", server.url, config)
	site.Set("till", "online")
	awaitEqual(t, hub, sites{"harbour": site})
}
