// Package ibm is the lab's IBM Cloud classic: one account, kept in a file. The stand-in for the Terraform provider
// edits it, and the lab's server turns it into hosts.
package ibm

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/muster/muster/lab/internal/sh"
)

// Account holds everything that has been ordered, by ID. The JSON names are those of the provider's attributes.
type Account struct {
	LastID    int
	Guests    map[int]*Guest
	Groups    map[int]*Group
	Rules     map[int]*Rule
	Shares    map[int]*Share
	Balancers map[int]*Balancer
	Members   map[int]*Member
}

// Guest is a virtual machine.
type Guest struct {
	Hostname        string   `json:"hostname"`
	Domain          string   `json:"domain"`
	Datacenter      string   `json:"datacenter"`
	OS              string   `json:"os_reference_code,omitempty"`
	Image           int      `json:"image_id,omitempty"`
	Cores           int      `json:"cores"`
	Memory          int      `json:"memory"`
	Disks           []int    `json:"disks"`
	LocalDisk       bool     `json:"local_disk"`
	NetworkSpeed    int      `json:"network_speed"`
	PrivateOnly     bool     `json:"private_network_only"`
	PrivateVLAN     int      `json:"private_vlan_id"`
	PublicVLAN      int      `json:"public_vlan_id,omitempty"`
	PrivateSubnet   string   `json:"private_subnet"`
	PrivateSubnetID int      `json:"private_subnet_id"`
	PrivateIP       string   `json:"ipv4_address_private"`
	PublicIP        string   `json:"ipv4_address"`
	PrivateGroups   []int    `json:"private_security_group_ids,omitempty"`
	PublicGroups    []int    `json:"public_security_group_ids,omitempty"`
	Shares          []int    `json:"file_storage_ids"`
	Keys            []int    `json:"ssh_key_ids,omitempty"`
	Tags            []string `json:"tags,omitempty"`
	UserMetadata    string   `json:"user_metadata,omitempty"`
	Off             bool     `json:"off,omitempty"`
}

// Group is a security group.
type Group struct {
	Name string `json:"name"`
}

// Rule belongs to a security group. A zero field matches everything.
type Rule struct {
	Group       int    `json:"security_group_id"`
	Direction   string `json:"direction"`
	EtherType   string `json:"ether_type"`
	Protocol    string `json:"protocol,omitempty"`
	FromPort    int    `json:"port_range_min,omitempty"`
	ToPort      int    `json:"port_range_max,omitempty"`
	RemoteIP    string `json:"remote_ip,omitempty"`
	RemoteGroup int    `json:"remote_group_id,omitempty"`
}

// Share is an NFS volume. The guests record who may mount it.
type Share struct {
	Type       string  `json:"type"`
	Datacenter string  `json:"datacenter"`
	Capacity   int     `json:"capacity"`
	IOPS       float64 `json:"iops"`
	Mountpoint string  `json:"mountpoint"`
	Snapshots  int     `json:"snapshot_capacity,omitempty"`
}

// Balancer is a load balancer.
type Balancer struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Subnets   []int  `json:"subnets"`
	DNSName   string `json:"vip"`
	Protocols []struct {
		FrontendProtocol string `json:"frontend_protocol"`
		FrontendPort     uint16 `json:"frontend_port"`
		BackendProtocol  string `json:"backend_protocol"`
		BackendPort      uint16 `json:"backend_port"`
		Method           string `json:"load_balancing_method"`
	} `json:"protocols"`

	PrivateIP, PublicIP string // the provider shows neither
}

// Member is a server behind a balancer.
type Member struct {
	Balancer  string `json:"lbaas_id"`
	PrivateIP string `json:"private_ip_address"`
}

// BalancerID is the format of a balancer's ID, which alone is a UUID and not a number.
const BalancerID = "00000000-0000-4000-8000-%012d"

// Store is the folder that holds the account and its shares.
type Store string

// Change saves what edit does to the account, unless it fails. Several providers may be running, so it takes a lock.
func (s Store) Change(edit func(*Account) error) error {
	return s.View(func(a *Account) error {
		if err := edit(a); err != nil {
			return err
		}
		text, err := json.Marshal(a)
		if err != nil {
			return err
		}
		if err := os.WriteFile(s.file()+".new", text, 0o644); err != nil {
			return err
		}
		return os.Rename(s.file()+".new", s.file())
	})
}

// View shows the account to look.
func (s Store) View(look func(*Account) error) error {
	lock, err := sh.Lock(string(s))
	if err != nil {
		return err
	}
	defer lock.Close()
	text, err := os.ReadFile(s.file())
	if errors.Is(err, fs.ErrNotExist) {
		text, err = []byte(emptyAccount), nil
	}
	var a Account
	if err := errors.Join(err, json.Unmarshal(text, &a)); err != nil {
		return err
	}
	return look(&a)
}

// IDs are as long as IBM's, so that one which is printed as a float shows.
const emptyAccount = `{"LastID": 150000000, "Guests": {}, "Groups": {}, "Rules": {}, "Shares": {}, "Balancers": {}, "Members": {}}`

func (s Store) file() string { return filepath.Join(string(s), "account.json") }
