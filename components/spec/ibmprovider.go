package spec

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// IBMProviderArgs are the credentials of an IBM Cloud account. The defaults are
// environment variables. No change moves a machine to another account.
type IBMProviderArgs struct {
	// IaasClassicUsername is the classic infrastructure user. Default: IAAS_CLASSIC_USERNAME.
	// A change makes later calls as that user, who must be able to see what is built.
	IaasClassicUsername pulumi.StringInput
	// IaasClassicAPIKey is that user's key. It is kept secret. Default: IAAS_CLASSIC_API_KEY.
	// A change reaches only later calls.
	IaasClassicAPIKey pulumi.StringInput
	// IaasClassicEndpointURL is the API's address. Default: IAAS_CLASSIC_ENDPOINT_URL, or else
	// the public API. A change sends later calls there.
	IaasClassicEndpointURL pulumi.StringInput
	// IaasClassicTimeout is the limit on one call, in seconds. Default: IAAS_CLASSIC_TIMEOUT,
	// or else 60. A change reaches only later calls.
	IaasClassicTimeout pulumi.IntInput
	// IBMCloudAPIKey is a platform API key. It is kept secret. Default: IC_API_KEY. A change
	// reaches only later calls.
	IBMCloudAPIKey pulumi.StringInput
}
