package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/muster/muster/lab/internal/ibm"
	"github.com/muster/muster/lab/internal/profile"
)

var protocols = ofType(schema.TypeSet, &schema.Resource{Schema: attributes{
	"frontend_protocol":     text(required, oneOf("TCP")), // the original also has HTTP and HTTPS
	"backend_protocol":      text(required, oneOf("TCP")),
	"frontend_port":         number(required, valid(validation.IsPortNumber)),
	"backend_port":          number(required, valid(validation.IsPortNumber)),
	"load_balancing_method": text(byDefault("round_robin"), oneOf("round_robin", "weighted_round_robin", "least_connection")),
}})

var balancers = kind[ibm.Balancer]{
	schema: attributes{
		"name":        text(required, forceNew),
		"description": text(optional),
		"type":        text(byDefault("PUBLIC"), forceNew, oneOf("PUBLIC", "PRIVATE")),
		"subnets":     numbers(required, forceNew, atMost(1)),
		"protocols":   protocols(optional, atMost(10)),
		"vip":         text(computed),
	},
	leftOut:    "ssl_ciphers use_system_public_ip_pool",
	orderTakes: profile.IBMBalancer,
	idFormat:   ibm.BalancerID,
	table:      func(a *ibm.Account) map[int]*ibm.Balancer { return a.Balancers },
	check: func(a *ibm.Account, id int, b *ibm.Balancer, _ *schema.ResourceData) error {
		for _, vlan := range ibm.VLANs {
			if b.DNSName == "" && len(b.Subnets) == 1 && b.Subnets[0] == vlan.SubnetID && strings.HasPrefix(vlan.Router, "bcr") {
				b.DNSName, b.PrivateIP = fmt.Sprintf("%s-%d.lb.ibm.lab", strings.ToLower(b.Name), id), freeAddress(a, vlan)
			}
		}
		if b.Type == "PUBLIC" && b.PublicIP == "" {
			b.PublicIP = freeAddress(a, ibm.VLANs[ibm.DefaultPublicVLAN])
		}
		// Trap: the original finds its new balancer by name, and waits 90 minutes for there to be only one.
		namesakes := count(a.Balancers, func(other *ibm.Balancer) bool { return other.Name == b.Name })
		errs := []error{
			unless(namesakes == 1, "timeout while waiting for state to become 'ACTIVE': two balancers are called %q", b.Name),
			unless(hostName.MatchString(b.Name), "invalid name %q", b.Name),
			unless(b.DNSName != "", "%v is not one private subnet", b.Subnets),
		}
		ports := map[uint16]bool{}
		for _, p := range b.Protocols {
			reserved := 56500 <= p.FrontendPort && p.FrontendPort <= 56520
			errs = append(errs, unless(!reserved && !ports[p.FrontendPort], "port %d is taken", p.FrontendPort))
			ports[p.FrontendPort] = true
		}
		return errors.Join(errs...)
	},
	release: func(a *ibm.Account, id int) error {
		maps.DeleteFunc(a.Members, func(_ int, m *ibm.Member) bool { return m.Balancer == fmt.Sprintf(ibm.BalancerID, id) })
		return nil
	},
}

var members = kind[ibm.Member]{
	schema: attributes{
		"lbaas_id":           text(required, forceNew),
		"private_ip_address": text(required, forceNew, valid(validation.IsIPv4Address)),
		"weight":             number(optional, computed, valid(validation.IntBetween(0, 100))),
	},
	idFormat: "%d",
	table:    func(a *ibm.Account) map[int]*ibm.Member { return a.Members },
	check: func(a *ibm.Account, _ int, m *ibm.Member, _ *schema.ResourceData) error {
		var id int
		_, _ = fmt.Sscanf(m.Balancer, ibm.BalancerID, &id) // no balancer has the ID 0
		return errors.Join(
			unless(a.Balancers[id] != nil, "no load balancer %q", m.Balancer),
			unless(count(a.Members, func(other *ibm.Member) bool { return *other == *m }) == 1, "%s is a member already", m.PrivateIP),
			unless(count(a.Members, func(other *ibm.Member) bool { return other.Balancer == m.Balancer }) <= 50, "over 50 members"))
	},
}

// oneAtATime is a trap: a balancer is busy while its members change, and refuses a second change.
// At IBM parallel changes sometimes collide. Here they always do.
func oneAtATime(r *schema.Resource) *schema.Resource {
	var busy sync.Map
	type operation = func(context.Context, *schema.ResourceData, any) diag.Diagnostics
	guard := func(do operation) operation {
		return func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
			balancer := d.Get("lbaas_id")
			if _, already := busy.LoadOrStore(balancer, true); already {
				return diag.Errorf("load balancer %s is in state UPDATE_PENDING", balancer)
			}
			defer busy.Delete(balancer)
			time.Sleep(300 * time.Millisecond)
			return do(ctx, d, meta)
		}
	}
	r.CreateContext, r.DeleteContext = guard(r.CreateContext), guard(r.DeleteContext)
	return r
}
