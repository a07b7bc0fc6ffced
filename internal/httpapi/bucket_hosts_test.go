package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/testenv"
)

// A localS3 takes every request to the tests' own S3, which checks its signature for the host that it names.
type localS3 struct{ host string }

func (l localS3) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Host, r.URL.Scheme, r.URL.Host = cmp.Or(r.Host, r.URL.Host), "http", l.host
	return http.DefaultTransport.RoundTrip(r)
}

func TestAMountStaysAtEachKindOfAWSEndpoint(t *testing.T) {
	t.Parallel()
	local, prefix := testenv.S3(t)
	for _, start := range []string{
		"https://s3.eu-west-1", "https://s3.dualstack.eu-west-1", "http://s3.dualstack.eu-west-1", "https://s3-eu-west-1", "https://s3.xx-new-1",
		"https://s3-fips.us-gov-west-1", "https://ledgers.s3-fips.us-east-2", "https://ledgers.s3.xx-new-1",
	} {
		endpoint := start + ".amazonaws.com"
		at := blob.BucketAddress{
			Endpoint: endpoint, Name: testenv.S3Bucket, Prefix: prefix, KeyID: testenv.S3KeyID, Secret: testenv.S3Secret, OneHost: true,
			Transport: egress.Only(endpoint, localS3{strings.TrimPrefix(local, "http://")}),
		}
		if strings.Contains(endpoint, "//ledgers.") { // the local S3 still looks for its bucket in the path
			at.Name, at.Prefix = "ledgers", testenv.S3Bucket+"/"+prefix
		}
		bucket, err := blob.OpenBucket(at)
		check(t, err)
		err = bucket.Put(t.Context(), "a b+c.txt", strings.NewReader(endpoint), -1)
		if file, failed := bucket.Stat(t.Context(), "a b+c.txt"); err != nil || file.Size != int64(len(endpoint)) {
			t.Errorf("%s: %v", endpoint, errors.Join(err, failed))
		}
	}
}
