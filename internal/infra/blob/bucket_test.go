package blob

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/md5"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestAMountOnAWSNeedsItsRegionsEndpoint(t *testing.T) {
	at := BucketAddress{Endpoint: "https://s3.amazonaws.com", Region: "eu-west-1", Name: "ledgers", KeyID: "id", OneHost: true}
	if _, err := OpenBucket(at); err == nil || !strings.Contains(err.Error(), "https://s3.eu-west-1.amazonaws.com") {
		t.Errorf("got %v", err)
	}
}

func TestACancelledListIsNotAnEmptyOne(t *testing.T) {
	bucket := mock(t, "s3.test", http.NotFound)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := bucket.List(ctx, "", 10); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// mock opens a bucket whose every request goes to the handler, whatever its host.
func mock(t *testing.T, host string, handler http.HandlerFunc) *Bucket {
	s3 := httptest.NewTLSServer(handler)
	t.Cleanup(s3.Close)
	transport := &http.Transport{DialTLSContext: func(context.Context, string, string) (net.Conn, error) {
		return tls.Dial("tcp", s3.Listener.Addr().String(), s3.Client().Transport.(*http.Transport).TLSClientConfig)
	}}
	bucket, err := OpenBucket(BucketAddress{Endpoint: "https://" + host, Region: "us-east-1", Name: "ledgers", KeyID: "id", Secret: "key", Transport: transport})
	if err != nil {
		t.Fatal(err)
	}
	return bucket
}

func TestAnObjectStoredCompressedIsReadAsStored(t *testing.T) {
	var stored bytes.Buffer
	packer := gzip.NewWriter(&stored)
	_, _ = packer.Write(bytes.Repeat([]byte("paid\n"), 100))
	_ = packer.Close()
	object, err := mock(t, "s3.test", func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), http.Header{
			"Content-Encoding": {"gzip"}, "Content-Length": {strconv.Itoa(stored.Len())}, "Last-Modified": {time.Now().UTC().Format(http.TimeFormat)},
		})
		_, _ = w.Write(stored.Bytes())
	}).Open(t.Context(), "2207.txt")
	if err != nil {
		t.Fatal(err)
	}
	defer object.Close()
	if got, err := io.ReadAll(object); err != nil || !bytes.Equal(got, stored.Bytes()) {
		t.Errorf("got %d bytes of %d, and %v", len(got), stored.Len(), err)
	}
}

func TestAnUploadHasTheChecksumThatObjectLockDemands(t *testing.T) {
	err := mock(t, "s3.test", func(w http.ResponseWriter, r *http.Request) {
		if sum := md5.Sum([]byte("paid")); r.Header.Get("Content-Md5") != base64.StdEncoding.EncodeToString(sum[:]) {
			w.WriteHeader(http.StatusBadRequest)
		}
	}).Put(t.Context(), "2207.txt", strings.NewReader("paid"), -1)
	if err != nil {
		t.Error(err)
	}
}

func TestGoogleTakesAStreamOfUnknownSize(t *testing.T) {
	bucket := mock(t, "storage.googleapis.com", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	if err := bucket.Put(t.Context(), "scan.pdf", bytes.NewReader(make([]byte, smallObject)), -1); err != nil {
		t.Error(err)
	}
}

func TestARedirectNamesTheBucketsRegion(t *testing.T) {
	bucket := mock(t, "s3.test", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		w.WriteHeader(http.StatusMovedPermanently)
	})
	_, statErr := bucket.Stat(t.Context(), "2207.txt")
	_, listErr := bucket.List(t.Context(), "", 1)
	for _, err := range []error{statErr, listErr} {
		if err == nil || !strings.Contains(err.Error(), "region eu-west-1") {
			t.Errorf("got %v", err)
		}
	}
}
