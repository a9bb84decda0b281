package main

import (
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALimitGrowsWithTheWavesOfLaunches(t *testing.T) {
	assert.Equal(t, 50*time.Second, ec2Limit(10, 10))
	assert.Equal(t, 60*time.Second, ec2Limit(11, 10))
	assert.Equal(t, 70*time.Second, rancherLimit(24, 10))
	assert.Equal(t, 80*time.Second, rancherLimit(30, 10))
	assert.Equal(t, 50*time.Second, upgradeLimit(3))
}

func TestARowJudgesMediansAndWaitsForEveryContender(t *testing.T) {
	s := samples{"rancher-24/muster": {{300, 1}, {90, 2}, {100, 3}}}
	assert.Empty(t, s.rows())

	s["rancher-24/tofu"] = []sample{{199, 4}}
	require.Len(t, s.rows(), 1)
	assert.Contains(t, markdown(s.rows()), "| 100 s (CPU 3 s) | 199 s (CPU 4 s) | 70 s | at least 2x faster | 1.99x, **missed** | 1 |")

	s["rancher-24/tofu"] = append(s["rancher-24/tofu"], sample{201, 4})
	assert.True(t, s.rows()[0].Met)
}

func TestTheCriticalPathFollowsTheDependencyThatEndedLast(t *testing.T) {
	const prefix = "urn:pulumi:bench::muster::muster:index:X$"
	key, machine := resource.URN(prefix+"tls:index/privateKey:PrivateKey::a"), resource.URN(prefix+"aws:ec2/instance:Instance::a")
	path := criticalPath(`   1.0  +  tls:index:PrivateKey a creating (0s)
   1.5  +  aws:ec2:Instance a creating (0s)
   2.0  +  tls:index:PrivateKey a created (1s)
  11.5  +  aws:ec2:Instance a created (10s)
  12.0  ~  command:remote:Command a-boot updating (0s)
  13.0  ~  command:remote:Command a-boot updating (1s) waiting for cloud-init
  20.0  ~  command:remote:Command a-boot updated (8s)`, []apitype.ResourceV3{
		{URN: key, Custom: true}, {URN: machine, Custom: true},
		{URN: prefix + "command:remote:Command::a-boot", Custom: true, Dependencies: []resource.URN{machine, key}},
	})
	assert.Equal(t, " began  ended\n   1.5   11.5 Instance a\n  12.0   20.0 Command a-boot\n", path)
}
