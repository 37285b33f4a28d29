package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"slices"
	"strings"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/join"
	"siterelay/relay/natsconn"
)

// The files of a Cluster.
const (
	// serverConfigName is a whole config for one server, which each node of a cluster includes.
	serverConfigName = "siterelay.conf"
	// HubConfigName has the hub's own table, and names the two files after it.
	HubConfigName   = "hub-nats.toml"
	hubPasswordName = "hub.secret"
	authorityName   = "hub-ca.pem"
	certificateName = "nats-cert.pem"
	keyName         = "nats-key.pem"
)

const (
	// routePort is NATS's usual one between the nodes of a cluster.
	routePort = "6222"
	// clusterReplicas is the fewest copies of the stream that outlast the loss of a node.
	clusterReplicas = 3
)

// Cluster is what outside NATS servers need to take the hub's sites as they are.
type Cluster struct {
	// Files gives each file's text by its name. They hold secrets, but neither a site's password nor the authority's key.
	Files map[string]string
	// Configs names the file that each server starts with, in the order of the servers.
	Configs []string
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
	if len(servers) == 2 {
		return Cluster{}, errors.New("a cluster of two stops when either does: name one server, or three or more")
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
	files[serverConfigName] = fmt.Sprintf(serverConfig, stored.Port, maxPayload, pingInterval, certificateName, keyName, users)
	files[HubConfigName] = fmt.Sprintf(hubConfig, "tls://"+strings.Join(servers, ",tls://"), hubUser, hubPasswordName, authorityName,
		min(len(servers), clusterReplicas))
	files[hubPasswordName] = password + "\n"
	cluster.addNodes(servers)
	return cluster, nil
}

// addNodes takes each server's HOST:PORT.
func (c *Cluster) addNodes(servers []string) {
	if len(servers) == 1 {
		c.Configs = []string{serverConfigName}
		return
	}
	var routes []string
	for _, server := range servers {
		host, _, _ := net.SplitHostPort(server) // join.ParseAddresses has written it.
		routes = append(routes, net.JoinHostPort(host, routePort))
	}
	allRoutes := `"nats://` + strings.Join(routes, `", "nats://`) + `"`
	for i, server := range servers {
		name := fmt.Sprint("node-", i+1)
		c.Configs = append(c.Configs, name+".conf")
		c.Files[name+".conf"] = fmt.Sprintf(nodeConfig,
			serverConfigName, name, server, routePort, routes[i], allRoutes, certificateName, keyName, authorityName)
	}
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

const nodeConfig = `# One node of the cluster. Start it in this folder.
include %q

server_name: %q
# Gateways learn this address from the other nodes, and turn to it when theirs is lost.
client_advertise: %q

cluster {
  name: "siterelay"
  port: %s
  advertise: %q
  routes: [%s]

  # A node must show a certificate of the hub's authority. No site has one.
  tls {
    cert_file: %q
    key_file: %q
    ca_file: %q
    timeout: 10
  }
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
replicas = %d
`
