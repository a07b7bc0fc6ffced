package blob

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAMountOnAWSNeedsItsRegionsEndpoint(t *testing.T) {
	at := BucketAddress{Endpoint: "https://s3.amazonaws.com", Region: "eu-west-1", Name: "ledgers", KeyID: "id", OneHost: true}
	if _, err := OpenBucket(at); err == nil || !strings.Contains(err.Error(), "https://s3.eu-west-1.amazonaws.com") {
		t.Errorf("got %v", err)
	}
}

func TestACancelledListIsNotAnEmptyOne(t *testing.T) {
	s3 := httptest.NewServer(http.NotFoundHandler())
	defer s3.Close()
	bucket, err := OpenBucket(BucketAddress{Endpoint: s3.URL, Name: "ledgers", KeyID: "id", Secret: "key"})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := bucket.List(ctx, "", 10); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
