package spec

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// IBMProviderArgs are the credentials of an IBM Cloud account. The defaults are
// environment variables.
type IBMProviderArgs struct {
	// IaasClassicUsername is the classic infrastructure user. Default: IAAS_CLASSIC_USERNAME.
	IaasClassicUsername pulumi.StringInput
	// IaasClassicAPIKey is that user's key. It is kept secret. Default: IAAS_CLASSIC_API_KEY.
	IaasClassicAPIKey pulumi.StringInput
	// IaasClassicEndpointURL is the API's address. Default: IAAS_CLASSIC_ENDPOINT_URL, or else
	// the public API.
	IaasClassicEndpointURL pulumi.StringInput
	// IaasClassicTimeout is the limit on one call, in seconds. Default: IAAS_CLASSIC_TIMEOUT,
	// or else 60.
	IaasClassicTimeout pulumi.IntInput
	// IBMCloudAPIKey is a platform API key. It is kept secret. Default: IC_API_KEY.
	IBMCloudAPIKey pulumi.StringInput
}
