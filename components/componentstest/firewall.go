package componentstest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Rules returns the inbound firewall rules that are resources of their own.
func (s *Stack) Rules() []Resource {
	return slices.DeleteFunc(s.OfType(ingressRule, classicRule, ibmRule), func(r Resource) bool {
		return r.Text("direction") == "egress" || r.Text("type") == "egress"
	})
}

// Admitted returns whom the program's rules let reach a TCP port of a machine or a
// security group, sorted: ranges, and the names of security groups and prefix lists,
// or the IDs of those that the program did not make. It needs IDs, which a preview lacks.
func (s *Stack) Admitted(target Resource, port int) []string {
	s.require(target.Type != "", "Admitted was given a resource that the program did not register")
	s.require(!s.preview, "Admitted needs IDs, which are unknown in a preview")
	groups := append(target.texts("", "vpcSecurityGroupIds", "privateSecurityGroupIds", "publicSecurityGroupIds"), target.ID)
	var admitted []string
	for _, rule := range s.allRules() {
		if slices.Contains(groups, rule.group) && rule.opens(port) {
			for _, source := range rule.sources() {
				admitted = append(admitted, cmp.Or(s.withID(source).Name, source))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(admitted)))
}

// A rule is the inputs under some prefix of a resource, in any provider's words.
type rule struct {
	holder        Resource
	prefix, group string
}

// allRules includes those that are written inside an AWS security group.
func (s *Stack) allRules() []rule {
	var rules []rule
	for _, r := range s.Rules() {
		for _, group := range r.texts("", "securityGroupId") {
			rules = append(rules, rule{r, "", group})
		}
	}
	for _, group := range s.OfType(securityGroup) {
		inline, _ := group.Input("ingress").([]any)
		for i := range inline {
			rules = append(rules, rule{group, fmt.Sprintf("ingress[%d].", i), group.ID})
		}
	}
	return rules
}

func (r rule) opens(port int) bool {
	protocol := cmp.Or(r.holder.texts(r.prefix, "ipProtocol", "protocol")...)
	if slices.Contains([]string{"", "-1", "all"}, protocol) {
		return true
	}
	return (protocol == "tcp" || protocol == "6") && r.port(0, "fromPort", "portRangeMin") <= port && port <= r.port(65535, "toPort", "portRangeMax")
}

func (r rule) port(otherwise int, names ...string) int {
	if port, err := strconv.Atoi(cmp.Or(r.holder.texts(r.prefix, names...)...)); err == nil {
		return port
	}
	return otherwise
}

func (r rule) sources() []string {
	sources := r.holder.texts(r.prefix,
		"cidrIpv4", "cidrIpv6", "referencedSecurityGroupId", "prefixListId",
		"cidrBlocks", "ipv6CidrBlocks", "sourceSecurityGroupId", "securityGroups", "prefixListIds",
		"remoteIp", "remoteGroupId")
	if r.holder.Input(r.prefix+"self") == true {
		sources = append(sources, r.group)
	}
	if len(sources) == 0 && r.holder.Type == ibmRule {
		return []string{"0.0.0.0/0"}
	}
	return sources
}

// texts returns those of the inputs that are set, with lists spread out. IBM's IDs are numbers.
func (r Resource) texts(prefix string, names ...string) []string {
	var texts []string
	for _, name := range names {
		value := r.Input(prefix + name)
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			switch item := item.(type) {
			case string:
				texts = append(texts, item)
			case float64:
				texts = append(texts, strconv.FormatFloat(item, 'f', -1, 64))
			}
		}
	}
	return texts
}
