package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/join"
	"siterelay/relay/natsconn"
)

// The files of a Cluster.
const (
	// ServerConfigName is a whole config for one server, which each node of a cluster includes.
	ServerConfigName = "siterelay.conf"
	// HubConfigName has the hub's own table, and names the two files after it.
	HubConfigName   = "hub-nats.toml"
	hubPasswordName = "hub.secret"
	authorityName   = "hub-ca.pem"
	certificateName = "nats-cert.pem"
	keyName         = "nats-key.pem"
)

// Cluster is what outside NATS servers need to take the hub's sites as they are.
type Cluster struct {
	// Files gives each file's text by its name. They hold secrets, but neither a site's password nor the authority's key.
	Files map[string]string
	// Sites have joined, and are in it. NotJoined are left out.
	Sites, NotJoined []string
}

// ClusterOptions says whose sites to write down. Dir and Servers are required.
type ClusterOptions struct {
	// Dir and Stream are as in Options. The hub may be running or not.
	Dir, Stream string
	// Servers is HOST or HOST:PORT of the new servers, with commas between. The certificate is for them, and for the hub's own addresses.
	Servers string
}

// ClusterConfig changes nothing of the hub. Each call makes a new key for the servers, and a new password for the hub.
func ClusterConfig(options ClusterOptions) (Cluster, error) {
	stored, err := readRoster(options.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return Cluster{}, fmt.Errorf("%s is not the data folder of a hub with NATS inside", options.Dir)
	}
	if err != nil {
		return Cluster{}, err
	}
	servers, err := join.ParseAddresses(options.Servers, stored.Port)
	if err != nil {
		return Cluster{}, err
	}
	stored.addHosts(servers)
	files, err := clusterCertificates(stored)
	if err != nil {
		return Cluster{}, damaged(options.Dir, err)
	}
	password := newPassword()
	hash, err := hashPassword(password)
	if err != nil {
		return Cluster{}, err
	}

	cluster := Cluster{Files: files}
	subjects := backhaul.SubjectsOf(natsconn.Access{Stream: options.Stream}.StreamName())
	users := userBlock(hubUser, hash,
		[]string{subjects.To("*"), subjects.All(), "$JS.API.>"},
		[]string{subjects.Beat("*"), string(subjects) + ".reply.>", "_INBOX.>"})
	for _, name := range slices.Sorted(maps.Keys(stored.Sites)) {
		if stored.Sites[name].Password == "" {
			cluster.NotJoined = append(cluster.NotJoined, name)
			continue
		}
		cluster.Sites = append(cluster.Sites, name)
		publish, subscribe := siteSubjects(subjects, name)
		users = append(users, userBlock(name, stored.Sites[name].Password, publish, subscribe)...)
	}
	files[ServerConfigName] = fmt.Sprintf(serverConfig, stored.Port, maxPayload, pingInterval, certificateName, keyName, users)
	files[HubConfigName] = fmt.Sprintf(hubConfig, "tls://"+strings.Join(servers, ",tls://"), hubUser, hubPasswordName, authorityName)
	files[hubPasswordName] = password + "\n"
	return cluster, nil
}

func clusterCertificates(stored roster) (map[string]string, error) {
	authority, err := parseAuthority(stored.Authority)
	if err != nil {
		return nil, err
	}
	certificate, err := authority.issue(stored.Hosts)
	if err != nil {
		return nil, err
	}
	key, err := keyPEM(certificate.PrivateKey)
	return map[string]string{
		authorityName:   authority.certificatePEM(),
		certificateName: certificatesPEM(certificate.Certificate...),
		keyName:         key,
	}, err
}

func userBlock(user, passwordHash string, publish, subscribe []string) []byte {
	list := func(subjects []string) string { return `["` + strings.Join(subjects, `", "`) + `"]` }
	return fmt.Appendf(nil, userConfig, user, passwordHash, list(publish), list(subscribe))
}

const serverConfig = `# NATS for the sites of a siterelay hub. Paths are from the folder that the server starts in.

port: %d
max_payload: %d
ping_interval: "%s"

# Sites have pinned the second certificate in this file, so keep both.
tls {
  cert_file: %q
  key_file: %q
  timeout: 10
}

jetstream {
  store_dir: "nats-data"
}

# Give a site nothing more: with "$JS.API.>" or "_INBOX.>" it could read the others.
authorization {
  timeout: 10
  users: [
%s  ]
}
`

const userConfig = `    {
      user: %q, password: %q
      permissions {
        publish: %s
        subscribe: %s
      }
    }
`

const hubConfig = `# For the hub's config. Keep the two files that it names beside it.
[hub]
nats = %q
user = %q
password_file = %q
ca_file = %q
# On a cluster, before the hub first connects:
# replicas = 3
`
