package blob

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"github.com/minio/minio-go/v7/pkg/signer"
)

func (at BucketAddress) newClient() (*minio.Client, error) {
	endpoint, err := url.Parse(at.Endpoint)
	if err != nil || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("an S3 endpoint is a scheme and a host without a path, such as https://s3.example.com")
	}
	keys := credentials.NewStaticV4(at.KeyID, at.Secret, "")
	if at.KeyID == "" {
		keys = credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.IAM{}})
	}
	options := &minio.Options{Creds: keys, Secure: endpoint.Scheme == "https", Region: at.Region, Transport: at.Transport, MaxRetries: 3}
	service := *endpoint
	// Most of AWS's FIPS endpoints answer only at a bucket's own host.
	if rest, own := strings.CutPrefix(endpoint.Host, at.Name+"."); own && s3utils.IsAmazonEndpoint(url.URL{Host: rest}) {
		service.Host, options.BucketLookup = rest, minio.BucketLookupDNS
	} else if at.OneHost {
		options.BucketLookup = minio.BucketLookupPath
	}
	if at.OneHost && s3utils.IsAmazonEndpoint(service) {
		region := s3utils.GetRegionFromURL(service)
		if region == "" { // the global endpoint would redirect
			return nil, fmt.Errorf("give the endpoint of the bucket's region, such as https://s3.%s.amazonaws.com", cmp.Or(at.Region, "us-east-1"))
		}
		if options.Secure { // without TLS each chunk of an upload is signed too, which cannot be done again
			options.Transport = pinned{at, endpoint.Host, cmp.Or(at.Region, region)}
		}
	}
	if options.Transport == nil {
		if options.Transport, err = minio.DefaultTransport(options.Secure); err != nil {
			return nil, err
		}
	}
	options.Transport = conditional{options.Transport}
	client, err := minio.New(service.Host, options)
	if err == nil {
		client.SetS3EnableDualstack(strings.Contains(service.Host, ".dualstack."))
	}
	return client, err
}

// pinned takes a request back to the host that was given. On AWS the client picks
// one from its own table, and for a region that is newer than that, us-east-1's.
type pinned struct {
	at           BucketAddress
	host, region string
}

func (p pinned) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host != p.host {
		request = request.Clone(request.Context())
		request.Host, request.URL.Host = p.host, p.host
		request = signer.SignV4(*request, p.at.KeyID, p.at.Secret, "", p.region)
	}
	return p.at.Transport.RoundTrip(request)
}
